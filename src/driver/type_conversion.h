// MLIR's types as a target has them.
#pragma once

#include <string>

#include "driver/options.h"
#include "support/diagnostics.h"

namespace spirula {

// The SPIR-V type on the first line, then its layout, then notes on what is emulated.
// Without a target in the options, it is Vulkan.
std::string convertType(const Source& text, const CompileOptions& options,
                        Diagnostics& diagnostics);

// A Markdown page that lists each MLIR op as supported, or says why it is not.
std::string listOps();

}  // namespace spirula
