// The optimiser. It never changes a floating-point result, and never moves a barrier or a group
// operation.
#pragma once

#include "ir/module.h"
#include "target/target.h"

namespace spirula::opt {

// On pre-legal IR. For a shader, at any level: inlines every call that has a pointer argument or
// result, promotes the local variables that it can, and drops unreachable functions.
void prepare(Module& m, const Target& target, bool optimize);

// On legal IR without merges, and adds no type or operation that the target lacks. At any level:
// drops the dead code that legalisation leaves.
void finish(Module& m, const Target& target, bool optimize);

// On any verified SPIR-V module, whose merges stay valid.
void optimizeModule(Module& m);

}  // namespace spirula::opt
