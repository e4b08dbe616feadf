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

// A directed graph whose entry is node 0. An edge counts once, however often it is given.
class Graph {
 public:
  struct Edge {
    BlockIndex from, to;
  };

  Graph() = default;
  Graph(size_t size, std::span<const Edge> edges);

  size_t size() const { return orderIndex_.size(); }
  std::span<const BlockIndex> successors(BlockIndex node) const { return successors_.of(node); }
  std::span<const BlockIndex> predecessors(BlockIndex node) const { return predecessors_.of(node); }
  // The reachable nodes. Of two unrelated successors, the first comes first.
  const std::vector<BlockIndex>& reversePostorder() const { return order_; }
  // A node's place in `reversePostorder`, or kNoBlock.
  uint32_t orderOf(BlockIndex node) const { return orderIndex_[node]; }
  bool isReachable(BlockIndex node) const { return orderIndex_[node] != kNoBlock; }

 protected:
  // For a graph whose edges come node by node. `addEdges(node, link)` calls `link(target)` for
  // each.
  template <typename AddEdges>
  void build(size_t size, size_t expectedEdges, AddEdges addEdges);

 private:
  struct Adjacency {
    std::vector<uint32_t> starts;
    std::vector<BlockIndex> nodes;
    std::span<const BlockIndex> of(BlockIndex node) const {
      return {nodes.data() + starts[node], nodes.data() + starts[node + 1]};
    }
  };

  void findPredecessors();
  void findOrder();

  Adjacency successors_, predecessors_;
  std::vector<BlockIndex> order_;
  std::vector<uint32_t> orderIndex_;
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

// Drops the blocks that cannot be reached, with their phi operands, and puts the rest in reverse
// postorder. Merge blocks and continue targets count as reached.
void sortBlocks(Module& m, Function& function);

}  // namespace spirula
