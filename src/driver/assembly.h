// SPIR-V assembly, through the installed spirv-as.
#pragma once

#include "driver/options.h"
#include "ir/module.h"

namespace spirula {

// The version is that of a "; Version:" comment, or else the target's highest. Messages about the
// module are located in the text.
Module readAssembly(const Source& source, const CompileOptions& options, Diagnostics& diagnostics);

}  // namespace spirula
