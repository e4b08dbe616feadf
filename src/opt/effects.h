// What the optimiser may do with an instruction.
#pragma once

#include "ir/module.h"

namespace spirula::opt {

// Like `OpSpec::effect`, but it looks into extended instructions and at volatile accesses, so it is
// never `Extended`.
Effect effectOf(const Module& m, const Inst& inst);

// For a load, a store or a bulk memory instruction.
MemoryAccess memoryAccessOf(const Inst& inst);
// It has no memory operands but those about alignment and caching.
bool isPlainAccess(const Inst& inst);

// It has a decoration that changes its result, or says something that must stay attached to it.
bool hasBindingDecoration(const Module& m, const Inst& inst);
bool haveSameDecorations(const Module& m, const Inst& a, const Inst& b);

}  // namespace spirula::opt
