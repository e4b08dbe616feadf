// The optimiser, for a module that is SPIR-V already.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::opt {

// Needs: a verified module. Guarantees: its merges stay valid, no float result changes, and no
// barrier or group operation moves. Debug instructions describe the new code.
void optimizeSpirv(Module& m, const PassContext& context);

}  // namespace spirula::opt
