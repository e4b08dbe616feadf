// The import of one partition's text.
#pragma once

#include "ir/named_module.h"
#include "target/import_options.h"

namespace spirula::from_mlir {

// Fails unless the text has one `gpu.module`, which needs no help from mlir-opt, and whose last ops
// are all of its `kernels` kernels.
NamedModule importPlainModule(const Source& source, size_t kernels, const ImportOptions& options,
                              Diagnostics& diagnostics);

}  // namespace spirula::from_mlir
