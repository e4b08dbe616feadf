// Structured control flow from any control-flow graph.
#pragma once

#include "ir/module.h"
#include "target/target.h"

namespace spirula {

// Needs: functions without merges, and no pointer in a phi.
// Guarantees: the structured control flow that shaders demand, with each loop hint in its
// OpLoopMerge. No instruction is duplicated that other invocations can observe.
void structurize(Module& m, const Target& target);

// For kernels, which need no structure: turns loop hints into merges where that is valid.
void placeLoopHints(Module& m, const Target& target);

}  // namespace spirula
