// Says in the target's terms how strict each float operation is.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

void floatControls(Module& m, const PassContext& context);

}  // namespace spirula::legalize
