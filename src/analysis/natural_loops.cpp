#include "analysis/natural_loops.h"

#include <utility>

namespace spirula {

std::optional<NaturalLoops> NaturalLoops::find(const Graph& graph) {
  std::optional<Dominators> dominators;
  for (const BlockIndex from : graph.reversePostorder()) {
    for (const BlockIndex to : graph.successors(from)) {
      if (!isRetreating(graph, from, to)) continue;
      if (!dominators) dominators.emplace(graph);
      if (!dominators->dominates(to, from)) return std::nullopt;
    }
  }
  if (!dominators) return std::nullopt;
  return NaturalLoops(graph, std::move(*dominators));
}

NaturalLoops::NaturalLoops(const Graph& graph, Dominators dominators)
    : LoopForest(graph), graph_(&graph), dominators_(std::move(dominators)) {}

}  // namespace spirula
