// The scopes and orderings that OpenCL's environment specification allows.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

// Needs: no later pass makes an atomic or a barrier.
// Guarantees: no atomic of an OpenCL kernel has the scope Invocation. For OpenCL 1.2, atomics are
// relaxed and have the scope Device, with fences for any order that they had, and barriers are
// sequentially consistent and have the scope Workgroup.
void scopes(Module& m, const PassContext& context);

}  // namespace spirula::legalize
