// Keeps, lowers, drops or refuses what only some targets have.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

void features(Module& m, const PassContext& context);

}  // namespace spirula::legalize
