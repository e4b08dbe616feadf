// The dominator tree of a graph's reachable nodes.
#pragma once

#include "analysis/cfg.h"

namespace spirula {

class Dominators {
 public:
  explicit Dominators(const Graph& graph);

  // kNoBlock for the entry and for unreachable nodes.
  BlockIndex parent(BlockIndex node) const { return parents_[node]; }
  // In constant time. A reachable node dominates itself; an unreachable one takes no part.
  bool dominates(BlockIndex above, BlockIndex below) const {
    return entries_[below] - entries_[above] < sizes_[above];
  }
  // The tree in preorder: a node's subtree is the `subtreeSize` nodes from `preorderOf` it on.
  // Children come in reverse postorder of the graph.
  const std::vector<BlockIndex>& preorder() const { return preorder_; }
  uint32_t preorderOf(BlockIndex node) const { return entries_[node]; }
  uint32_t subtreeSize(BlockIndex node) const { return sizes_[node]; }

 private:
  std::vector<BlockIndex> parents_, preorder_;
  std::vector<uint32_t> entries_, sizes_;
};

}  // namespace spirula
