#include "analysis/dominators.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace spirula {
namespace {

// Small reducible graphs are the rule, and for them one round of Cooper, Harvey and Kennedy's
// algorithm is fastest. That can take quadratic time, so it gives up after this many steps for each
// node.
constexpr size_t kStepsPerNode = 16;

// Lengauer and Tarjan's algorithm with path compression, over preorder numbers.
class SemiDominators {
 public:
  explicit SemiDominators(const Graph& graph) : graph_(graph), numbers_(graph.size(), kNoBlock) {}

  void findParents(FunctionRef<void(BlockIndex node, BlockIndex parent)> found) {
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
      found(node.block, nodes_[node.dominator].block);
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
    : nodes_(graph.size()), preorder_(graph.reversePostorder().size()) {
  if (graph.size() == 0) return;
  if (!findParentsInOneRound(graph)) {
    SemiDominators(graph).findParents(
        [&](BlockIndex node, BlockIndex parent) { nodes_[node].parent = parent; });
  }
  numberTree(graph);
}

bool Dominators::findParentsInOneRound(const Graph& graph) {
  Node* const nodes = nodes_.data();
  size_t steps = kStepsPerNode * graph.size() + 256;
  const auto meet = [&](BlockIndex first, BlockIndex second) {
    for (; first != second && steps != 0; --steps) {
      if (graph.orderOf(first) < graph.orderOf(second)) std::swap(first, second);
      first = nodes[first].parent;
    }
    return first;
  };
  // Until the tree is numbered, `preorder_` lists the targets of retreating edges.
  size_t headerCount = 0;
  for (const BlockIndex node : graph.reversePostorder().subspan(1)) {
    BlockIndex common = kNoBlock;
    bool isHeader = false;
    for (const BlockIndex other : graph.predecessors(node)) {
      if (isRetreating(graph, other, node)) {
        isHeader = true;
      } else {
        common = common == kNoBlock ? other : meet(common, other);
      }
    }
    nodes[node].parent = common;
    if (isHeader) preorder_[headerCount++] = node;
  }
  // An edge back to a dominator changes nothing.
  for (const BlockIndex header : std::span(preorder_).first(headerCount)) {
    for (const BlockIndex other : graph.predecessors(header)) {
      const bool goesBack = isRetreating(graph, other, header) && graph.isReachable(other);
      if (goesBack && meet(other, header) != header) return false;
    }
  }
  return steps != 0;
}

// A node follows its parent in reverse postorder. Going backwards, the last children come first
// and take the last places: `entry` first holds how far from its parent's end a node starts.
void Dominators::numberTree(const Graph& graph) {
  Node* const nodes = nodes_.data();
  const std::span<const BlockIndex> order = graph.reversePostorder().subspan(1);
  for (const BlockIndex index : std::views::reverse(order)) {
    Node& node = nodes[index];
    node.entry = nodes[node.parent].size += ++node.size;
  }
  ++nodes[0].size;
  preorder_[0] = nodes[0].entry = 0;
  for (const BlockIndex index : order) {
    Node& node = nodes[index];
    node.entry = nodes[node.parent].entry + nodes[node.parent].size - node.entry;
    preorder_[node.entry] = index;
  }
}

}  // namespace spirula
