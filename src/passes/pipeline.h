// From the front ends' pre-legal IR to a module that only lacks its declarations.
#pragma once

#include "passes/table.h"
#include "support/function_ref.h"

namespace spirula {

// Calls `runPass` with each pass that the target and the options ask for, in order.
void runPipeline(const PassContext& context, FunctionRef<void(const Pass&)> runPass);

}  // namespace spirula
