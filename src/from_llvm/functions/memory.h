// Loads, stores and stack variables of any type.
#pragma once

#include "from_llvm/context.h"
#include "ir/builder.h"

namespace spirula::from_llvm {

struct Access {
  uint32_t alignment = 1;
  MemoryAccess flags = MemoryAccess::None;

  // From an attribute or an argument, where zero means none.
  static Access alignedTo(uint64_t alignment);
  // For the part that starts `offset` bytes in.
  Access at(uint64_t offset) const;
};

Id loadValue(Builder& b, DataLayout& layout, Id type, Id pointer, Access access);
void storeValue(Builder& b, DataLayout& layout, Id pointer, Id value, Access access);
// `op` is OpCopyMemorySized or MoveMemory.
void copyBytes(Builder& b, Op op, Id target, Access toTarget, Id source, Access toSource, Id size);

// The data type of a variable for one value of `type`, which has a byte if that has none.
Id variableType(DataLayout& layout, Id type);
// Room for `count` values in `Function` storage, or for one if there is no count. In a loop, each
// iteration gets its own.
Id allocate(Builder& b, Context& context, Id type, Id count, uint32_t alignment,
            bool isInLoop = false);

}  // namespace spirula::from_llvm
