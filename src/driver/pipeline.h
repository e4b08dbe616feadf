// From the front ends' pre-legal IR to a module that only lacks its declarations.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula {

void lowerKernels(Module& m, const PassContext& context);

}  // namespace spirula
