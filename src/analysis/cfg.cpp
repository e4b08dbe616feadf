#include "analysis/cfg.h"

#include <algorithm>

#include "ir/views.h"

namespace spirula {
namespace {

// Turns counts into the position past each node's list; filling backwards leaves the starts.
void accumulate(std::vector<uint32_t>& starts) {
  for (size_t index = 1; index < starts.size(); ++index) starts[index] += starts[index - 1];
}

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
  // Until `findOrder`, this holds each node's latest predecessor, which shows a repeated edge.
  orderIndex_.assign(size, kNoBlock);
  predecessors_.starts.resize(size + 1);
  successors_.starts.resize(size + 1);
  successors_.nodes.reserve(expectedEdges);
  for (BlockIndex node = 0; node < size; ++node) {
    addEdges(node, [&](BlockIndex target) __attribute__((always_inline)) {
      if (std::exchange(orderIndex_[target], node) == node) return;
      successors_.nodes.push_back(target);
      ++predecessors_.starts[target];
    });
    successors_.starts[node + 1] = static_cast<uint32_t>(successors_.nodes.size());
  }
  findPredecessors();
  findOrder();
}

Graph::Graph(size_t size, std::span<const Edge> edges) {
  Adjacency given{std::vector<uint32_t>(size + 1), std::vector<BlockIndex>(edges.size())};
  for (const Edge edge : edges) ++given.starts[edge.from];
  accumulate(given.starts);
  for (size_t index = edges.size(); index-- > 0;) {
    given.nodes[--given.starts[edges[index].from]] = edges[index].to;
  }
  build(size, edges.size(), [&](BlockIndex node, auto link) {
    for (const BlockIndex target : given.of(node)) link(target);
  });
}

void Graph::findPredecessors() {
  accumulate(predecessors_.starts);
  predecessors_.nodes.resize(successors_.nodes.size());
  for (auto node = static_cast<BlockIndex>(size()); node-- > 0;) {
    for (const BlockIndex target : successors(node)) {
      predecessors_.nodes[--predecessors_.starts[target]] = node;
    }
  }
}

void Graph::findOrder() {
  std::ranges::fill(orderIndex_, kNoBlock);
  if (size() == 0) return;
  // During the walk, `orderIndex_` holds how many of a node's successors are still to be seen. The
  // open nodes are a stack at the front of `order_`, and the finished ones fill it from the back.
  order_.resize(size());
  BlockIndex* const bottom = order_.data();
  BlockIndex *top = bottom, *finished = bottom + size();
  const auto enter = [&](BlockIndex node) {
    orderIndex_[node] = static_cast<uint32_t>(successors(node).size());
    *top++ = node;
  };
  enter(0);
  while (top != bottom) {
    const BlockIndex node = top[-1];
    if (orderIndex_[node] == 0) {
      *--finished = *--top;
    } else if (const BlockIndex next = successors(node)[--orderIndex_[node]]; !isReachable(next)) {
      enter(next);
    }
  }
  order_.erase(order_.begin(), order_.begin() + (finished - bottom));
  for (uint32_t index = 0; index < order_.size(); ++index) orderIndex_[order_[index]] = index;
}

template <typename IndexOf>
void BlockGraph::linkBlocks(const Module& m, const Function& function, Edges kind,
                            IndexOf indexOf) {
  const std::vector<Block>& blocks = function.blocks;
  build(blocks.size(), 2 * blocks.size(), [&](BlockIndex index, auto addEdge) {
    const auto link = [&](Operand label) {
      const BlockIndex target = indexOf(label.id());
      if (target != kNoBlock) addEdge(target);
    };
    const Block& block = blocks[index];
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
