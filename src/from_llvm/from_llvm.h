// LLVM IR to pre-legal IR.
#pragma once

#include <functional>
#include <string>

#include "ir/module.h"
#include "support/function_ref.h"
#include "target/import_options.h"
#include "target/partitions.h"

namespace spirula {

// From bitcode or text. For bitcode without line tables, `makeLineTables` may make the same code
// with them. It is called at most once, when a message needs a place.
Module importLlvm(const Source& source, const ImportOptions& options, Diagnostics& diagnostics,
                  std::function<std::string()> makeLineTables = {});

// The same, but a large module is first offered to `take`. None if that says that it has taken it.
std::optional<Module> offerOrImportLlvm(const Source& source, const ImportOptions& options,
                                        Diagnostics& diagnostics,
                                        std::function<std::string()> makeLineTables,
                                        FunctionRef<bool(Partitions&)> take);

}  // namespace spirula
