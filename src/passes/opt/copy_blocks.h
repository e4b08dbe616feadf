// Copying some of a function's blocks.
#pragma once

#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula::opt {

// Copies of the blocks, which use one another's values. `copies` gets the copy of each id; what it
// already holds stands in for values from elsewhere.
std::vector<Block> copyBlocks(Module& m, std::vector<Block> blocks, IdHashMap<Id>& copies);

}  // namespace spirula::opt
