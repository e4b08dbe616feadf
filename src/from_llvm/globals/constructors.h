// The functions that `llvm.global_ctors` and `llvm.global_dtors` list.
#pragma once

#include "from_llvm/functions/contraction.h"
#include "from_llvm/globals/constants.h"

namespace spirula::from_llvm {

// A device runs nothing unasked, so each list becomes kernels for the host to launch, and a warning
// names them. C++ for OpenCL already makes its constructors kernels; one new kernel calls all
// others.
void addConstructorKernels(Context& context, Symbols& symbols, const Constants& constants,
                           Contraction& contraction);

}  // namespace spirula::from_llvm
