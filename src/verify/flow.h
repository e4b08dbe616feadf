// A function's edges and dominators, found in one pass over the blocks as they stand. That serves
// for nearly all functions, and at a third of the cost of analysis/, which takes over for the rest.
#pragma once

#include <vector>

#include "verify/context.h"

namespace spirula::verifier {

// The places of the blocks that one block dominates, in a preorder of the dominator tree.
struct Subtree {
  uint32_t first = 0, size = 0;
  bool holds(uint32_t place) const { return place - first < size; }
};

// One object serves for one function after another.
class Flow {
 public:
  // With `Structural`, a header also has edges to its merge block and its continue target.
  using Edges = BlockGraph::Edges;

  // Of the function at hand. Branches to anything but its blocks are left out.
  void analyze(const Context& c, Edges kind);

  bool isReachable(BlockIndex block) const { return nodes_[block].subtree.size != 0; }
  // The immediate dominator; kNoBlock for the entry and for unreachable blocks.
  BlockIndex parent(BlockIndex block) const { return nodes_[block].parent; }
  // An unreachable block is in no subtree, not even its own.
  Subtree subtree(BlockIndex block) const { return nodes_[block].subtree; }
  bool dominates(BlockIndex above, BlockIndex below) const {
    return subtree(above).holds(subtree(below).first);
  }
  // Calls `visit(BlockIndex)` once for each.
  template <typename Visit>
  void forEachPredecessor(BlockIndex block, Visit visit) const {
    for (uint32_t at = nodes_[block].lastEdge; at != kNoEdge; at = edges_[at].previous) {
      visit(edges_[at].from);
    }
  }

  // Only for structural edges: the reachable blocks, in an order in which no edge leads back unless
  // it closes a cycle.
  const std::vector<BlockIndex>& order() const { return order_; }
  bool leadsBack(BlockIndex from, BlockIndex to) const {
    return nodes_[to].rank <= nodes_[from].rank;
  }

 private:
  static constexpr uint32_t kNoEdge = ~0U;

  struct Node {
    BlockIndex parent = kNoBlock;
    uint32_t lastEdge = kNoEdge;  // Of those that lead here.
    Subtree subtree{kNoBlock - 1, 0};
    uint32_t rank = 0;  // It rises along `order_`.
  };
  struct Edge {
    BlockIndex from, to;
    uint32_t previous;  // To the same block.
  };

  void findEdges(const Context& c, Edges kind);
  bool findParents();
  void numberTree();
  bool holdsForEdgesBack(Edges kind) const;
  void analyzeAnyGraph();

  std::vector<Node> nodes_;
  std::vector<Edge> edges_;  // Sorted by `from`.
  std::vector<BlockIndex> order_;
};

}  // namespace spirula::verifier
