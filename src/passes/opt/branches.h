// Tidies a function's control-flow graph. Merges, if it has any, stay valid.
#pragma once

#include "analysis/cfg.h"
#include "ir/rewriter.h"

namespace spirula::opt {

// After branches were folded: drops unreachable blocks and the phi operands of edges that are gone.
// An unreachable merge block or continue target stays, with nothing but a terminator.
void removeUnreachable(Module& m, Function& function);

// Joins blocks that always run one after the other and, without merges, branches past empty ones.
// Needs: every block is reachable, or a merge block or continue target.
void joinBlocks(Module& m, Function& function, const Cfg& cfg, Replacements& labels);

}  // namespace spirula::opt
