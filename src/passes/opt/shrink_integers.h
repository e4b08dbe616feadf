// Does 64-bit arithmetic in 32 bits where the values provably fit.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::opt {

void shrinkIntegers(Module& m, const PassContext& context);

}  // namespace spirula::opt
