// Memory for shaders, whose pointers cannot be computed with.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

// Needs: only the calls that the inliner leaves in a shader, and bulk operations of small constant
// sizes. Guarantees: variables are typed, every access goes through an access chain from one of
// them, and each atomic is one that the target has. Memory holds only types that the target can
// store there. Values may still have any width: a type that the target can store but not compute
// with is loaded and stored as itself, and one that it cannot store is put together from words.
void logicalPointers(Module& m, const PassContext& context);

}  // namespace spirula::legalize
