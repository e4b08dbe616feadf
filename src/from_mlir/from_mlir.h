// MLIR kernels to pre-legal IR.
#pragma once

#include <vector>

#include "ir/named_module.h"
#include "target/import_options.h"

namespace spirula {

// One module for each `gpu.module` of the text or bytecode.
std::vector<NamedModule> importMlir(const Source& source, const ImportOptions& options,
                                    Diagnostics& diagnostics);

}  // namespace spirula
