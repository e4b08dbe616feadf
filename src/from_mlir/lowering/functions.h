// The parameters, body and results of kernels and other functions.
#pragma once

#include "from_mlir/lowering/module_lowering.h"

namespace spirula::from_mlir {

// An entry point, as docs/kernel-interface.md describes it.
void lowerKernel(ModuleLowering& module, Operation source);

// A function with its parameters. `storage` has the class of each memref argument.
// If it returns a memref, `lowerFunction` may change the result type, so calls must be inlined.
Function& declareFunction(ModuleLowering& module, Operation source,
                          const std::vector<StorageClass>& storage);
void lowerFunction(ModuleLowering& module, Operation source, Function& function);

// Removes the parameters in `candidates` that have no effect on what any kernel does, with the
// arguments and the arithmetic that only serve them.
void dropUnneededParams(Module& m, const std::vector<Id>& candidates);

}  // namespace spirula::from_mlir
