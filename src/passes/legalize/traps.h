// Makes a trap end the work-item. SPIR-V has no instruction for that in a kernel or a compute
// shader, and a driver removes the test that leads to an OpUnreachable.
//
// Needs: pre-legal IR.
// Guarantees: no Trap is left. Each became a return, and a function that may trap also returns
// whether it did, upon which its callers return. Kernels and exported functions keep their types.
// Where others may go on to a barrier, see traps_barriers.h.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

void traps(Module& m, const PassContext& context);

}  // namespace spirula::legalize
