// Makes a trap end the work-item.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

void traps(Module& m, const PassContext& context);

}  // namespace spirula::legalize
