// Does a shader's 64-bit integer arithmetic in 32 bits, where nothing reads the upper half or where
// that half provably only extends the lower one.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::opt {

// Needs: pre-legal addresses and built-ins, and reachable blocks. It works at every level, since
// what it leaves decides whether the module needs Int64.
// Guarantees: each result is as before. It may leave dead code.
void shrinkIntegers(Module& m, const PassContext& context);

}  // namespace spirula::opt
