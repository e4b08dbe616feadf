// Gives a function the shape of its skeleton: branches, merges, selectors and phis.
#pragma once

#include "passes/structurize/skeleton.h"

namespace spirula {

// Afterwards block `i` is node `i`. If the skeleton has shared nodes, a value may no longer
// dominate its uses, though it is still computed before them: see `DominanceRepair`.
void rewire(Module& m, Function& function, const Cfg& cfg, const Skeleton& skeleton);

// `hint` is a LoopHint, or none.
Id makeLoopMerge(Module& m, Id merge, Id continueTarget, Id hint, Loc loc);

}  // namespace spirula
