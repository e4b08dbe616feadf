// A shader cannot keep pointers in memory, not even in a local array that it indexes at run time.
#pragma once

#include "passes/opt/memory_parts.h"

namespace spirula::opt {

// Turns each load or store at a varying place in a small variable that holds pointers into a choice
// among accesses at constant offsets, which can then be promoted. Says whether it found any.
bool unrollPointerTables(Module& m, Function& function, MemoryParts& parts);

}  // namespace spirula::opt
