// Makes pointers typed or logical, and accesses legal.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

// Needs: for a shader, no call with a pointer argument or result.
// Guarantees: no untyped pointer and no internal memory instruction is left, and each atomic is one
// that the target has. Memory holds only types that the target can store there. Values may still
// have any width: a type that the target can store but not compute with is loaded and stored as
// itself, and one that it cannot store is put together from words.
void memory(Module& m, const PassContext& context);

}  // namespace spirula::legalize
