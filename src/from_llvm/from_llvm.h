// LLVM IR to pre-legal IR.
#pragma once

#include <functional>
#include <string>

#include "ir/module.h"
#include "target/import_options.h"

namespace spirula {

// From bitcode or text. For bitcode without line tables, `makeLineTables` may make the same code
// with them. It is called at most once, when a message needs a place.
Module importLlvm(const Source& source, const ImportOptions& options, Diagnostics& diagnostics,
                  std::function<std::string()> makeLineTables = {});

}  // namespace spirula
