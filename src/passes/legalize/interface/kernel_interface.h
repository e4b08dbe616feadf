// Gives kernels their arguments and built-ins in the target's manner.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

// Guarantees: entry points follow docs/kernel-interface.md and are never called, the module's
// record (ir/kernel_interface.h) has the place of each argument, no ReadBuiltIn is
// left, and the addressing and memory models are the target's once `memory` has run.
void kernelInterface(Module& m, const PassContext& context);

}  // namespace spirula::legalize
