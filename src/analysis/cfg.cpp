#include "analysis/cfg.h"

#include <algorithm>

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

Graph::Graph(size_t size, std::span<const Edge> edges) : orderIndex_(size, kNoBlock) {
  std::vector<uint32_t>& starts = successors_.starts;
  std::vector<BlockIndex>& targets = successors_.nodes;
  starts.resize(size + 1);
  targets.resize(edges.size());
  for (const Edge edge : edges) ++starts[edge.from];
  accumulate(starts);
  for (size_t index = edges.size(); index-- > 0;) {
    targets[--starts[edges[index].from]] = edges[index].to;
  }

  // Drops repeated edges; until `findOrder`, `orderIndex_` holds each node's latest predecessor.
  predecessors_.starts.resize(size + 1);
  uint32_t count = 0;
  for (BlockIndex node = 0; node < size; ++node) {
    const uint32_t end = starts[node + 1];
    for (uint32_t index = std::exchange(starts[node], count); index < end; ++index) {
      const BlockIndex target = targets[index];
      if (std::exchange(orderIndex_[target], node) == node) continue;
      targets[count++] = target;
      ++predecessors_.starts[target];
    }
  }
  starts[size] = count;

  accumulate(predecessors_.starts);
  predecessors_.nodes.resize(count);
  for (auto node = static_cast<BlockIndex>(size); node-- > 0;) {
    for (const BlockIndex target : successors(node)) {
      predecessors_.nodes[--predecessors_.starts[target]] = node;
    }
  }
  findOrder();
}

void Graph::findOrder() {
  std::ranges::fill(orderIndex_, kNoBlock);
  if (size() == 0) return;
  // During the walk, `orderIndex_` holds how many of a node's successors are still to be seen.
  std::vector<BlockIndex> stack;
  stack.reserve(size());
  order_.reserve(size());
  const auto enter = [&](BlockIndex node) {
    orderIndex_[node] = static_cast<uint32_t>(successors(node).size());
    stack.push_back(node);
  };
  enter(0);
  while (!stack.empty()) {
    const BlockIndex node = stack.back();
    if (orderIndex_[node] == 0) {
      order_.push_back(node);
      stack.pop_back();
    } else if (const BlockIndex next = successors(node)[--orderIndex_[node]]; !isReachable(next)) {
      enter(next);
    }
  }
  std::ranges::reverse(order_);
  for (uint32_t index = 0; index < order_.size(); ++index) orderIndex_[order_[index]] = index;
}

Cfg::Cfg(const Module& m, const Function& function, Edges kind) : indices_(function.blocks.size()) {
  const std::vector<Block>& blocks = function.blocks;
  for (BlockIndex index = 0; index < blocks.size(); ++index) indices_[blocks[index].label] = index;
  std::vector<Edge> edges;
  edges.reserve(2 * blocks.size());
  for (BlockIndex index = 0; index < blocks.size(); ++index) {
    const auto link = [&](Operand label) {
      const BlockIndex target = indexOf(label.id());
      if (target != kNoBlock) edges.push_back({index, target});
    };
    const Block& block = blocks[index];
    if (!block.insts.empty()) forEachTarget(m[block.terminator()], link);
    if (kind == Edges::Structural && block.merge) {
      // Last, so that the merge block follows the whole construct in reverse postorder.
      const Inst& merge = m[block.merge];
      if (merge.op == Op::LoopMerge) link(merge.id(1));
      link(merge.id(0));
    }
  }
  static_cast<Graph&>(*this) = Graph(blocks.size(), edges);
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
