// Where an invocation is in its launch, as an `index`, and how it waits for others.
#pragma once

#include "from_mlir/lowering/lowering.h"

namespace spirula::from_mlir {

// A constant for the size of a workgroup that the kernel fixes.
Id launchValue(Lowering& l, BuiltIn builtIn, uint32_t axis);

// One of `count`, from zero.
struct Rank {
  Id own, count;
};
// Over all three axes, of which x is the fastest.
Rank linearRank(Lowering& l, BuiltIn position, BuiltIn extent);

inline constexpr MemorySemantics kSharedMemory =
    MemorySemantics::WorkgroupMemory | MemorySemantics::CrossWorkgroupMemory;
void synchronize(Lowering& l, MemorySemantics memory, Scope among = Scope::Workgroup);

}  // namespace spirula::from_mlir
