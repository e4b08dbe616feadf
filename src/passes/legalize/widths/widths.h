// Emulates the integer and float types that the target lacks.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

// Guarantees: every scalar has a type that the target can compute with, but for values on their
// way between a load or store and a conversion. Each OpSelect is one that SPIR-V 1.0 allows.
void widths(Module& m, const PassContext& context);

}  // namespace spirula::legalize
