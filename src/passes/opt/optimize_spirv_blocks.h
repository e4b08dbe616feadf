// Takes out the blocks that structured control flow does not need.
#pragma once

#include "ir/rewriter.h"
#include "passes/opt/optimize_spirv_debug.h"

namespace spirula::opt {

// A selection whose arms compute nothing becomes selects. Says whether there was any, which may
// leave dead code behind.
bool dropEmptySelections(Module& m, Function& function, Replacements& labels, DebugInfo& debug);

// Where just one block leads to a continue target, that block becomes the target and takes it in.
void joinContinueTargets(Module& m, Function& function, Replacements& labels);

}  // namespace spirula::opt
