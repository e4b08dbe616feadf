// A shader keeps in module-level variables what pre-legal IR gives to a kernel.
#pragma once

#include "from_llvm/context.h"
#include "from_llvm/globals/symbols.h"

namespace spirula::from_llvm {

// Whether it is a variable that `moveIntoKernels` takes out of the module.
bool belongsToKernels(const Module& m, Id global);

// Needs: all functions have their bodies.
// Guarantees: each resource that a kernel uses, and its push constants, are its parameters, by set
// and binding. Each variable that an invocation has for itself is a local one of the kernel. For
// that, the functions that use any of those are inlined.
void moveIntoKernels(Context& context, const Symbols& symbols);

}  // namespace spirula::from_llvm
