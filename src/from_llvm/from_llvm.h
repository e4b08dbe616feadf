// LLVM IR to pre-legal IR.
#pragma once

#include "ir/module.h"
#include "target/import_options.h"

namespace spirula {

// From bitcode or text.
Module importLlvm(const Source& source, const ImportOptions& options, Diagnostics& diagnostics);

}  // namespace spirula
