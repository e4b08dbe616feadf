// A function's control-flow graph, over indices into `Function::blocks`.
#pragma once

#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula {

using BlockIndex = uint32_t;
inline constexpr BlockIndex kNoBlock = ~0U;

// Calls `visit(Operand&)` for each label that a terminator may branch to, repeats included.
template <typename Visit>
void forEachTarget(const Inst& terminator, Visit visit) {
  if (terminator.op == Op::Branch) {
    visit(terminator.data[0]);
  } else if (terminator.op == Op::BranchConditional) {
    visit(terminator.data[1]);
    visit(terminator.data[2]);
  } else if (terminator.op == Op::Switch) {
    for (uint32_t index = 1; index < terminator.size; index += 3) visit(terminator.data[index]);
  }
}

// Makes a terminator branch to `to` wherever it did to `from`. Phis are the caller's to change.
inline void redirect(Inst& terminator, Id from, Id to) {
  forEachTarget(terminator, [&](Operand& target) {
    if (target.id() == from) target = to;
  });
}

// A directed graph whose entry is node 0. An edge counts once, however often it is given.
class Graph {
 public:
  struct Edge {
    BlockIndex from, to;
  };

  Graph() = default;
  Graph(size_t size, std::span<const Edge> edges);

  size_t size() const { return size_; }
  std::span<const BlockIndex> successors(BlockIndex node) const {
    return list(nodes_[node].firstSuccessor, nodes_[node + 1].firstSuccessor);
  }
  std::span<const BlockIndex> predecessors(BlockIndex node) const {
    return list(nodes_[node].firstPredecessor, nodes_[node + 1].firstPredecessor);
  }
  // The reachable nodes. Of two unrelated successors, the first comes first.
  std::span<const BlockIndex> reversePostorder() const {
    return std::span(lists_).subspan(firstInOrder_);
  }
  // A node's place in `reversePostorder`, or kNoBlock.
  uint32_t orderOf(BlockIndex node) const { return nodes_[node].order; }
  bool isReachable(BlockIndex node) const { return nodes_[node].order != kNoBlock; }
  size_t edgeCount() const { return (lists_.size() - size_) / 2; }

 protected:
  // For a graph whose edges come node by node. `addEdges(node, link)` calls `link(target)` for
  // each.
  template <typename AddEdges>
  void build(size_t size, size_t expectedEdges, AddEdges addEdges);

 private:
  struct Node {
    uint32_t firstSuccessor = 0, firstPredecessor = 0;
    uint32_t order = kNoBlock;
  };

  std::span<const BlockIndex> list(uint32_t first, uint32_t end) const {
    return {lists_.data() + first, end - first};
  }
  void findPredecessors();
  void findOrder();

  // Most graphs are so small that an allocation for each table would be much of their cost.
  std::vector<Node> nodes_;        // With one more, at which the last one's lists end.
  std::vector<BlockIndex> lists_;  // All successors, all predecessors, and the order.
  uint32_t size_ = 0, firstInOrder_ = 0;
};

// For a caller that can already tell a label's block, which is half the work of a `Cfg`.
class BlockGraph : public Graph {
 public:
  // With `Structural`, a header also has edges to its merge block and its continue target.
  enum class Edges : uint8_t { Branches, Structural };

  // `indexOf` gives kNoBlock for anything but a block of the function.
  BlockGraph(const Module& m, const Function& function, Edges kind,
             FunctionRef<BlockIndex(Id)> indexOf);

 protected:
  BlockGraph() = default;
  template <typename IndexOf>
  void linkBlocks(const Module& m, const Function& function, Edges kind, IndexOf indexOf);
};

class Cfg : public BlockGraph {
 public:
  // Branches to anything but a block of the function are left out.
  Cfg(const Module& m, const Function& function, Edges kind = Edges::Branches);

  // kNoBlock if the function has no such block.
  BlockIndex indexOf(Id label) const {
    const BlockIndex* found = indices_.find(label);
    return found ? *found : kNoBlock;
  }

 private:
  IdHashMap<BlockIndex> indices_;
};

// An edge that does not go forward in reverse postorder. Each cycle has one.
inline bool isRetreating(const Graph& graph, BlockIndex from, BlockIndex to) {
  return graph.orderOf(to) <= graph.orderOf(from);
}

// Drops the blocks that cannot be reached, with their phi operands, and puts the rest in reverse
// postorder. Merge blocks and continue targets count as reached.
void sortBlocks(Module& m, Function& function);

}  // namespace spirula
