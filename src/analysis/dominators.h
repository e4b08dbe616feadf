// The dominator tree of a graph's reachable nodes.
#pragma once

#include "analysis/cfg.h"

namespace spirula {

class Dominators {
 public:
  explicit Dominators(const Graph& graph);

  // kNoBlock for the entry and for unreachable nodes.
  BlockIndex parent(BlockIndex node) const { return nodes_[node].parent; }
  // In constant time. A reachable node dominates itself; an unreachable one takes no part.
  bool dominates(BlockIndex above, BlockIndex below) const {
    return nodes_[below].entry - nodes_[above].entry < nodes_[above].size;
  }
  // The tree in preorder: a node's subtree is the `subtreeSize` nodes from `preorderOf` it on.
  // Children come in reverse postorder of the graph.
  const std::vector<BlockIndex>& preorder() const { return preorder_; }
  uint32_t preorderOf(BlockIndex node) const { return nodes_[node].entry; }
  uint32_t subtreeSize(BlockIndex node) const { return nodes_[node].size; }

 private:
  struct Node {
    BlockIndex parent = kNoBlock;
    uint32_t entry = kNoBlock, size = 0;
  };

  bool findParentsInOneRound(const Graph& graph);
  void numberTree(const Graph& graph);

  std::vector<Node> nodes_;
  std::vector<BlockIndex> preorder_;
};

}  // namespace spirula
