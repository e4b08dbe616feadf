#include "analysis/dominators.h"

#include <algorithm>
#include <utility>

namespace spirula {
namespace {

// Small reducible graphs are the rule, and for them one round of Cooper, Harvey and Kennedy's
// algorithm is fastest. That can take quadratic time, so it gives up after this many steps for each
// node.
constexpr size_t kStepsPerNode = 16;

bool findParentsInOneRound(const Graph& graph, std::span<BlockIndex> parents) {
  size_t steps = kStepsPerNode * graph.size() + 256;
  const auto meet = [&](BlockIndex first, BlockIndex second) {
    for (; first != second && steps != 0; --steps) {
      if (graph.orderOf(first) < graph.orderOf(second)) std::swap(first, second);
      first = parents[first];
    }
    return first;
  };
  std::vector<Graph::Edge> retreating;
  for (const BlockIndex node : std::span(graph.reversePostorder()).subspan(1)) {
    BlockIndex common = kNoBlock;
    for (const BlockIndex other : graph.predecessors(node)) {
      if (graph.orderOf(other) < graph.orderOf(node)) {
        common = common == kNoBlock ? other : meet(common, other);
      } else if (graph.isReachable(other)) {
        retreating.push_back({other, node});
      }
    }
    parents[node] = common;
  }
  // An edge back to a dominator changes nothing.
  const auto isBackEdge = [&](Graph::Edge edge) { return meet(edge.from, edge.to) == edge.to; };
  return std::ranges::all_of(retreating, isBackEdge) && steps != 0;
}

// Lengauer and Tarjan's algorithm with path compression, over preorder numbers.
class SemiDominators {
 public:
  explicit SemiDominators(const Graph& graph) : graph_(graph), numbers_(graph.size(), kNoBlock) {}

  void findParents(std::vector<BlockIndex>& parents) {
    numberNodes();
    for (auto number = static_cast<uint32_t>(nodes_.size()); number-- > 1;) {
      Node& node = nodes_[number];
      for (const BlockIndex from : graph_.predecessors(node.block)) {
        if (numbers_[from] == kNoBlock) continue;
        node.semi = std::min(node.semi, nodes_[evaluate(numbers_[from])].semi);
      }
      node.nextInBucket = std::exchange(nodes_[node.semi].bucket, number);
      node.ancestor = node.parent;
      uint32_t waiting = std::exchange(nodes_[node.parent].bucket, kNoBlock);
      for (; waiting != kNoBlock; waiting = nodes_[waiting].nextInBucket) {
        const uint32_t best = evaluate(waiting);
        nodes_[waiting].dominator = nodes_[best].semi < nodes_[waiting].semi ? best : node.parent;
      }
    }
    for (Node& node : std::span(nodes_).subspan(1)) {
      if (node.dominator != node.semi) node.dominator = nodes_[node.dominator].dominator;
      parents[node.block] = nodes_[node.dominator].block;
    }
  }

 private:
  struct Node {
    BlockIndex block;
    uint32_t parent, semi, label;
    uint32_t ancestor = kNoBlock, bucket = kNoBlock, nextInBucket = kNoBlock, dominator = 0;
  };

  void numberNodes() {
    std::vector<std::pair<BlockIndex, uint32_t>> stack{{0, 0}};
    while (!stack.empty()) {
      const auto [block, parent] = stack.back();
      stack.pop_back();
      if (numbers_[block] != kNoBlock) continue;
      const auto number = static_cast<uint32_t>(nodes_.size());
      numbers_[block] = number;
      nodes_.push_back({block, parent, number, number});
      for (const BlockIndex next : graph_.successors(block)) stack.emplace_back(next, number);
    }
  }

  // The node of least semidominator on the linked path above `start`.
  uint32_t evaluate(uint32_t start) {
    if (nodes_[start].ancestor == kNoBlock) return start;
    for (uint32_t at = start; nodes_[nodes_[at].ancestor].ancestor != kNoBlock;) {
      path_.push_back(std::exchange(at, nodes_[at].ancestor));
    }
    for (; !path_.empty(); path_.pop_back()) {
      Node& node = nodes_[path_.back()];
      const Node& above = nodes_[node.ancestor];
      if (nodes_[above.label].semi < nodes_[node.label].semi) node.label = above.label;
      node.ancestor = above.ancestor;
    }
    return nodes_[start].label;
  }

  const Graph& graph_;
  std::vector<uint32_t> numbers_, path_;
  std::vector<Node> nodes_;
};

}  // namespace

Dominators::Dominators(const Graph& graph)
    : parents_(graph.size(), kNoBlock), entries_(graph.size(), kNoBlock), sizes_(graph.size()) {
  if (graph.size() == 0) return;
  if (!findParentsInOneRound(graph, parents_)) SemiDominators(graph).findParents(parents_);

  // A node follows its parent in reverse postorder. Going backwards, the last children come first
  // and take the last places: `entries_` first holds how far from its parent's end a node starts.
  const std::vector<BlockIndex>& order = graph.reversePostorder();
  for (size_t index = order.size(); index-- > 1;) {
    const BlockIndex node = order[index];
    entries_[node] = sizes_[parents_[node]] += ++sizes_[node];
  }
  ++sizes_[0];
  entries_[0] = 0;
  preorder_.resize(order.size());
  for (const BlockIndex node : std::span(order).subspan(1)) {
    entries_[node] = entries_[parents_[node]] + sizes_[parents_[node]] - entries_[node];
    preorder_[entries_[node]] = node;
  }
}

}  // namespace spirula
