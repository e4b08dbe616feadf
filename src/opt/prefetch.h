#pragma once

#include "ir/module.h"

namespace spirula::opt {

// For a walk that is at block `index` and goes on by `step`. The blocks of a large function lie all
// over memory, and each takes two misses of the cache to reach: its list, then its instructions.
inline void prefetchAhead(const Module& m, const Function& function, size_t index, ptrdiff_t step) {
  constexpr size_t kLargeFunction = 256;
  const std::vector<Block>& blocks = function.blocks;
  const size_t far = index + static_cast<size_t>(6 * step),
               near = index + static_cast<size_t>(3 * step);
  if (blocks.size() < kLargeFunction || far >= blocks.size()) return;
  __builtin_prefetch(blocks[far].insts.data());
  for (const Id inst : blocks[near].insts) __builtin_prefetch(&m[inst]);
}

}  // namespace spirula::opt
