// Says in the target's terms how strict each float operation is.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

// Needs: no later pass emits float operations.
// Guarantees: the annotations of ir/fast_math.h are gone, or have become what the target takes. In
// a shader, each operation that may not be both fused and regrouped is NoContraction. An OpenCL
// kernel that reaches a multiplication and an addition, and one that may not be fused, is
// ContractionOff.
void floatControls(Module& m, const PassContext& context);

}  // namespace spirula::legalize
