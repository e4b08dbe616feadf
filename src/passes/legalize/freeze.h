// Gives each frozen value one definition. SPIR-V has no instruction for that which drivers take,
// and those built on LLVM turn an undefined result into poison, which spreads. So whatever a frozen
// value is computed from is made defined instead: a shift gets an amount in range, a conversion
// saturates, an OpUndef becomes zero, and promises such as NoSignedWrap go. Most values have no
// such source, and cost nothing.
//
// Needs: pre-legal IR.
// Guarantees: no Freeze is left.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

void freeze(Module& m, const PassContext& context);

}  // namespace spirula::legalize
