// Gives each frozen value one definition.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

void freeze(Module& m, const PassContext& context);

}  // namespace spirula::legalize
