// Workgroup memory whose size the launch gives, as `extern __shared__` declares it.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

// Needs: calls with pointers are yet to be inlined.
// Guarantees: no function uses an imported Workgroup variable. All of those are the same memory,
// which is a last parameter of each function that reaches one. The record calls it implicit.
void dynamicShared(Module& m, const PassContext& context);

}  // namespace spirula::legalize
