// Structured control flow from any control-flow graph.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula {

// Needs: functions without merges and, in a shader, no pointer in a phi.
// Guarantees: the structured control flow that shaders demand, with each loop hint in its
// OpLoopMerge. No instruction is duplicated that other invocations can observe.
// A kernel's function gets that only if it has an irreducible loop, which OpenCL's drivers need not
// take. In any other, loop hints become merges where that is valid.
void structurize(Module& m, const PassContext& context);

}  // namespace spirula
