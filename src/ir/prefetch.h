// Asks for memory before a walk over a large function needs it.
#pragma once

#include "ir/module.h"

namespace spirula {

inline constexpr size_t kLargeFunction = 256;  // In blocks.

// For a walk that is at block `index` and goes on by `step`. The blocks of a large function lie all
// over memory, and each takes three misses of the cache to read: its list, its instructions and
// their operands. `fetchEntries(Id)` does the same for the walk's side tables.
template <typename FetchEntries>
void prefetchAhead(const Module& m, const Function& function, size_t index, ptrdiff_t step,
                   FetchEntries fetchEntries) {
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

// For a forward walk that reads nothing but terminators, and so moves faster.
inline void prefetchTerminators(const Module& m, const Function& function, size_t index) {
  if (function.blocks.size() < 4 * kLargeFunction || index + 24 >= function.blocks.size()) return;
  const Block* const next = &function.blocks[index];
  if (!next[24].insts.empty()) __builtin_prefetch(&next[24].insts.back());
  if (!next[16].insts.empty()) __builtin_prefetch(&m[next[16].terminator()]);
  if (!next[8].insts.empty()) __builtin_prefetch(m[next[8].terminator()].data);
}

}  // namespace spirula
