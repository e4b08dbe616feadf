#include "verify/flow.h"

#include <algorithm>
#include <span>
#include <utility>

#include "analysis/dominators.h"

namespace spirula::verifier {

void Flow::analyze(const Context& c, Edges kind) {
  findEdges(c, kind);
  if (!findParents()) return analyzeAnyGraph();
  numberTree();
  if (!holdsForEdgesBack(kind)) analyzeAnyGraph();
}

void Flow::findEdges(const Context& c, Edges kind) {
  nodes_.assign(c.function->blocks.size(), {});
  edges_.clear();
  BlockIndex from = 0;
  const auto link = [&](Operand label) __attribute__((always_inline)) {
    const BlockIndex to = c.blockOf(label.id());
    if (to == kNoBlock) return;
    const uint32_t last = nodes_[to].lastEdge;
    if (last != kNoEdge && edges_[last].from == from) return;
    nodes_[to].lastEdge = static_cast<uint32_t>(edges_.size());
    edges_.push_back({from, to, last});
  };
  for (const Block& block : c.function->blocks) {
    forEachTarget(c.m[block.terminator()], link);
    if (kind == Edges::Structural && block.merge) {
      // Last, so that the merge block follows the whole construct in reverse postorder.
      const view::Merge merge{c.m[block.merge]};
      if (merge.continueTarget) link(merge.continueTarget);
      link(merge.merge);
    }
    ++from;
  }
}

// As if there were only the edges that lead to a later block. Gives up before it takes quadratic
// time.
bool Flow::findParents() {
  size_t steps = 16 * edges_.size() + 256;
  for (const Edge& edge : edges_) {
    if (edge.to <= edge.from || (edge.from != 0 && parent(edge.from) == kNoBlock)) continue;
    BlockIndex common = edge.from;
    for (BlockIndex other = parent(edge.to); other != kNoBlock && other != common;) {
      if (--steps == 0) return false;
      if (common < other) std::swap(common, other);
      common = parent(common);
    }
    nodes_[edge.to].parent = common;
  }
  return true;
}

void Flow::numberTree() {
  // Going backwards, `first` becomes the distance from the end of the parent's subtree.
  for (Node* node = &nodes_.back(); node != nodes_.data(); --node) {
    if (node->parent == kNoBlock) continue;
    node->subtree.first = nodes_[node->parent].subtree.size += ++node->subtree.size;
  }
  nodes_[0].subtree = {0, nodes_[0].subtree.size + 1};
  order_.resize(nodes_[0].subtree.size);
  order_[0] = 0;
  for (uint32_t block = 1, rank = 1; rank < order_.size(); ++block) {
    Node& node = nodes_[block];
    if (node.parent == kNoBlock) continue;
    const Subtree above = subtree(node.parent);
    node.subtree.first = above.first + above.size - node.subtree.first;
    node.rank = rank;
    order_[rank++] = block;
  }
}

// An edge changes no dominator if its target's parent dominates its source. It leaves `order_`
// right if the target itself does.
bool Flow::holdsForEdgesBack(Edges kind) const {
  return std::ranges::all_of(edges_, [&](const Edge& edge) {
    if (edge.to > edge.from || !isReachable(edge.from) || dominates(edge.to, edge.from))
      return true;
    return kind == Edges::Branches && isReachable(edge.to) && dominates(parent(edge.to), edge.from);
  });
}

void Flow::analyzeAnyGraph() {
  std::vector<Graph::Edge> edges;
  edges.reserve(edges_.size());
  for (const Edge& edge : edges_) edges.push_back({edge.from, edge.to});
  const Graph graph(nodes_.size(), edges);
  const Dominators dominators(graph);
  order_.assign(graph.reversePostorder().begin(), graph.reversePostorder().end());
  for (BlockIndex block = 0; block < nodes_.size(); ++block) {
    Node& node = nodes_[block];
    node = {.parent = dominators.parent(block), .lastEdge = node.lastEdge};
    if (!graph.isReachable(block)) continue;
    node.subtree = {dominators.preorderOf(block), dominators.subtreeSize(block)};
    node.rank = graph.orderOf(block);
  }
}

}  // namespace spirula::verifier
