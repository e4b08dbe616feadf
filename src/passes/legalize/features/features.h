// Keeps, lowers, drops or refuses what only some targets have, so that front ends need not ask.
//
// Needs: pre-legal IR, with any of the features of any target.
// Guarantees: linkage, calls, allocations, decorations, execution modes and hints are ones that the
// target allows, or that the pre-legal IR has for every target.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

void features(Module& m, const PassContext& context);

}  // namespace spirula::legalize
