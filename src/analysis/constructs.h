// How the selections and loops of a structured function nest.
#pragma once

#include "analysis/cfg.h"

namespace spirula {

// For each block, the header of the innermost construct that it is in, not counting the one that it
// heads itself; kNoBlock for a block in none.
std::vector<BlockIndex> enclosingHeaders(const Module& m, const Function& function);

}  // namespace spirula
