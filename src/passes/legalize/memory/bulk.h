// Copies, moves and fills of any size, as loops over short ones.
#pragma once

#include "analysis/memory_effects.h"
#include "ir/builder.h"
#include "passes/context.h"

namespace spirula::legalize {

// Guarantees: no bulk operation has a constant size of zero. For a shader, each has a small
// constant size. For a kernel, only OpCopyMemorySized is left, with at most one memory operand.
void bulkMemory(Module& m, const PassContext& context);

// A scalar whose `size` low bytes are all `byte`.
Id repeatByte(Builder& b, Id byte, uint32_t size, Id type);

}  // namespace spirula::legalize
