// Asks for memory before a walk over a large function needs it.
#pragma once

#include "ir/module.h"

namespace spirula {

// For a walk that is at block `index` and goes on by `step`. The blocks of a large function lie all
// over memory, and each takes three misses of the cache to read: its list, its instructions and
// their operands. `fetchEntries(Id)` does the same for the walk's side tables.
template <typename FetchEntries>
void prefetchAhead(const Module& m, const Function& function, size_t index, ptrdiff_t step,
                   FetchEntries fetchEntries) {
  constexpr size_t kLargeFunction = 256;
  const std::vector<Block>& blocks = function.blocks;
  const auto ahead = [&](ptrdiff_t count) { return index + static_cast<size_t>(count * step); };
  if (blocks.size() < kLargeFunction || ahead(9) >= blocks.size()) return;
  __builtin_prefetch(blocks[ahead(9)].insts.data());
  for (const Id inst : blocks[ahead(6)].insts) {
    __builtin_prefetch(&m[inst]);
    fetchEntries(inst);
  }
  for (const Id inst : blocks[ahead(2)].insts) __builtin_prefetch(m[inst].data);
}

// For a forward walk without side tables.
inline void prefetchAhead(const Module& m, const Function& function, const Block& block) {
  prefetchAhead(m, function, static_cast<size_t>(&block - function.blocks.data()), 1, [](Id) {});
}

}  // namespace spirula
