#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "analysis/dominators.h"

namespace spirula {
namespace {

// By the definition: `above` dominates the nodes that cannot be reached without it.
void expectDominatorsByDefinition(size_t size, const std::vector<Graph::Edge>& edges) {
  const Graph graph(size, edges);
  const Dominators dominators(graph);
  for (BlockIndex above = 0; above < size; ++above) {
    std::vector<Graph::Edge> others = edges;
    std::erase_if(others, [&](Graph::Edge edge) { return edge.from == above; });
    const Graph cut(size, others);
    for (BlockIndex below = 0; below < size; ++below) {
      const bool expected = graph.isReachable(below) && (below == above || !cut.isReachable(below));
      ASSERT_EQ(dominators.dominates(above, below), expected) << above << " over " << below;
    }
  }
}

TEST(Dominators, MatchTheDefinitionOnRandomGraphs) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const size_t size = 1 + random() % 24;
    std::vector<Graph::Edge> edges(random() % (3 * size));
    for (Graph::Edge& edge : edges) {
      edge = {static_cast<BlockIndex>(random() % size), static_cast<BlockIndex>(random() % size)};
    }
    expectDominatorsByDefinition(size, edges);
  }
}

TEST(Dominators, MatchTheDefinitionWhereIterationIsTooSlow) {
  // Two long chains with rungs between them make each intersection climb to the entry.
  constexpr BlockIndex kLength = 150;
  std::vector<Graph::Edge> edges{{0, 1}, {0, 1 + kLength}};
  for (BlockIndex step = 1; step < kLength; ++step) {
    edges.push_back({step, step + 1});
    edges.push_back({kLength + step, kLength + step + 1});
    edges.push_back({step, kLength + step + 1});
  }
  expectDominatorsByDefinition(2 * kLength + 1, edges);
}

TEST(Graph, CountsAnEdgeOnceAndOrdersTheFirstSuccessorFirst) {
  const std::vector<Graph::Edge> edges{{0, 2}, {0, 1}, {0, 2}, {1, 3}, {2, 3}};
  const Graph graph(5, edges);
  EXPECT_EQ(graph.successors(0).size(), 2U);
  EXPECT_EQ(graph.predecessors(2).size(), 1U);
  EXPECT_TRUE(std::ranges::equal(graph.reversePostorder(), std::vector<BlockIndex>{0, 2, 1, 3}));
  EXPECT_FALSE(graph.isReachable(4));
}

}  // namespace
}  // namespace spirula
