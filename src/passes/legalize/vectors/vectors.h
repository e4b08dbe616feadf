// Splits vectors of a length that the target lacks.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

// Guarantees: every vector has a length that the target allows, though its lanes may have any
// width. No vector holds pointers, and no bool is bitcast.
void vectors(Module& m, const PassContext& context);

}  // namespace spirula::legalize
