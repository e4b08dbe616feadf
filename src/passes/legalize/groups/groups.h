// Barriers, and group and subgroup operations.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

// Guarantees: barriers and the group and subgroup operations are ones that the target has, with
// scopes and semantics that it accepts. What it emits is pre-legal.
void groups(Module& m, const PassContext& context);

}  // namespace spirula::legalize
