// Tells the runtime library how MLIR's host code passes a kernel's arguments.
#pragma once

#include "from_mlir/lowering/module_lowering.h"

namespace spirula::from_mlir {

// Refuses an argument that the host's lowering lays out in another way than a kernel does.
void recordSignature(ModuleLowering& module, Operation kernel);

}  // namespace spirula::from_mlir
