// The functions that `llvm.global_ctors` and `llvm.global_dtors` list.
#pragma once

#include "from_llvm/globals/constants.h"

namespace spirula::from_llvm {

// Each list becomes kernels with the mode Initializer or Finalizer. C++ for OpenCL already makes
// its constructors kernels; one new kernel calls all others.
void addConstructorKernels(Context& context, Symbols& symbols, const Constants& constants);

// Or destructors.
bool hasConstructors(const Bitcode& bitcode);

}  // namespace spirula::from_llvm
