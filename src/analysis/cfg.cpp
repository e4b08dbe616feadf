#include "analysis/cfg.h"

#include <utility>

#include "ir/views.h"

namespace spirula {
namespace {

void dropUnreachableOperands(Module& m, const Cfg& cfg, const Block& block) {
  std::vector<Operand> kept;
  for (const Id id : block.insts) {
    const Inst& phi = m[id];
    if (phi.op != Op::Phi) return;
    kept.clear();
    for (uint32_t index = 0; index + 1 < phi.size; index += 2) {
      const BlockIndex from = cfg.indexOf(phi.id(index + 1));
      if (from != kNoBlock && cfg.isReachable(from)) {
        kept.insert(kept.end(), {phi.id(index), phi.id(index + 1)});
      }
    }
    if (kept.size() != phi.size) m.define(id, Op::Phi, phi.type, kept);
  }
}

}  // namespace

template <typename AddEdges>
void Graph::build(size_t size, size_t expectedEdges, AddEdges addEdges) {
  size_ = static_cast<uint32_t>(size);
  nodes_ = std::vector<Node>(size + 1);
  lists_.reserve(2 * expectedEdges + size);
  Node* const nodes = nodes_.data();
  for (BlockIndex node = 0; node < size; ++node) {
    addEdges(node, [&](BlockIndex target) __attribute__((always_inline)) {
      // For now, `order` is a node's latest predecessor, which shows a repeated edge, and
      // `firstPredecessor` their count.
      if (std::exchange(nodes[target].order, node) == node) return;
      lists_.push_back(target);
      ++nodes[target].firstPredecessor;
    });
    nodes[node + 1].firstSuccessor = static_cast<uint32_t>(lists_.size());
  }
  lists_.resize(2 * lists_.size() + size);
  findPredecessors();
  if (size != 0) findOrder();
}

Graph::Graph(size_t size, std::span<const Edge> edges) {
  // Each node's edges as a linked list: first come the heads, and then each edge's next one.
  std::vector<uint32_t> links(size + edges.size(), kNoBlock);
  for (auto index = static_cast<uint32_t>(edges.size()); index-- > 0;) {
    links[size + index] = std::exchange(links[edges[index].from], index);
  }
  build(size, edges.size(), [&](BlockIndex node, auto link) {
    for (uint32_t at = links[node]; at != kNoBlock; at = links[size + at]) link(edges[at].to);
  });
}

void Graph::findPredecessors() {
  // Counts become the position past each node's list, and filling backwards leaves its start.
  uint32_t end = nodes_.back().firstSuccessor;
  for (Node& node : nodes_) {
    node.firstPredecessor = end += node.firstPredecessor;
    node.order = kNoBlock;
  }
  Node* const nodes = nodes_.data();
  BlockIndex* const lists = lists_.data();
  uint32_t edge = nodes[size_].firstSuccessor;
  for (BlockIndex node = size_; node-- > 0;) {
    for (const uint32_t first = nodes[node].firstSuccessor; edge != first;) {
      lists[--nodes[lists[--edge]].firstPredecessor] = node;
    }
  }
}

void Graph::findOrder() {
  // During the walk, `order` is where a node's unseen successors end. The open nodes are a stack at
  // the front of the order's room, and the finished ones fill it from the back.
  Node* const nodes = nodes_.data();
  BlockIndex* const lists = lists_.data();
  BlockIndex* const bottom = lists + nodes[size_].firstPredecessor;
  BlockIndex *top = bottom, *finished = bottom + size_;
  const auto enter = [&](BlockIndex node) {
    nodes[node].order = nodes[node + 1].firstSuccessor;
    *top++ = node;
  };
  enter(0);
  while (top != bottom) {
    Node& node = nodes[top[-1]];
    if (node.order == node.firstSuccessor) {
      *--finished = *--top;
    } else if (const BlockIndex next = lists[--node.order]; nodes[next].order == kNoBlock) {
      enter(next);
    }
  }
  firstInOrder_ = static_cast<uint32_t>(finished - lists);
  uint32_t place = 0;
  for (const BlockIndex node : reversePostorder()) nodes[node].order = place++;
}

template <typename IndexOf>
void BlockGraph::linkBlocks(const Module& m, const Function& function, Edges kind,
                            IndexOf indexOf) {
  const std::vector<Block>& blocks = function.blocks;
  build(blocks.size(), 2 * blocks.size(), [&](BlockIndex index, auto addEdge) {
    const Block& block = blocks[index];
    const Block* next = &block != &blocks.back() ? &block + 1 : nullptr;
    const auto link = [&](Operand label) __attribute__((always_inline)) {
      const bool isNext = next != nullptr && label.id() == next->label;
      const BlockIndex target = isNext ? index + 1 : indexOf(label.id());
      if (target != kNoBlock) addEdge(target);
    };
    if (!block.insts.empty()) forEachTarget(m[block.terminator()], link);
    if (kind == Edges::Structural && block.merge) {
      // Last, so that the merge block follows the whole construct in reverse postorder.
      const view::Merge merge{m[block.merge]};
      if (merge.continueTarget) link(merge.continueTarget);
      link(merge.merge);
    }
  });
}

BlockGraph::BlockGraph(const Module& m, const Function& function, Edges kind,
                       FunctionRef<BlockIndex(Id)> indexOf) {
  linkBlocks(m, function, kind, indexOf);
}

Cfg::Cfg(const Module& m, const Function& function, Edges kind) : indices_(function.blocks.size()) {
  BlockIndex index = 0;
  for (const Block& block : function.blocks) indices_[block.label] = index++;
  linkBlocks(m, function, kind, [&](Id label) { return indexOf(label); });
}

void sortBlocks(Module& m, Function& function) {
  if (function.blocks.size() < 2) return;
  const Cfg cfg(m, function, Cfg::Edges::Structural);
  const bool dropsBlocks = cfg.reversePostorder().size() != cfg.size();
  std::vector<Block> sorted;
  sorted.reserve(cfg.reversePostorder().size());
  for (const BlockIndex index : cfg.reversePostorder()) {
    sorted.push_back(std::move(function.blocks[index]));
    if (dropsBlocks) dropUnreachableOperands(m, cfg, sorted.back());
  }
  function.blocks = std::move(sorted);
}

}  // namespace spirula
