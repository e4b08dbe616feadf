// Bounds how deeply loops nest. In a tangle of jumps, such as a state machine, most blocks head a
// loop inside the one before, and SPIR-V allows only 1023 levels.
#pragma once

#include "analysis/loop_forest.h"

namespace spirula {

inline constexpr uint32_t kMaxLoopDepth = 32;

// Makes all the loops in one of that depth a single loop around a switch, and says whether it did.
// Values may then need `DominanceRepair`.
bool flattenDeepLoops(Module& m, Function& function, const LoopForest& loops);

}  // namespace spirula
