// The loops of a reducible function, in which each loop is entered only at its header.
#pragma once

#include <optional>

#include "analysis/dominators.h"
#include "analysis/loop_forest.h"

namespace spirula {

class NaturalLoops : public LoopForest {
 public:
  // None if the graph has no cycle, or is irreducible. Needs: every block is reachable, and the
  // graph outlives the result.
  static std::optional<NaturalLoops> find(const Graph& graph);

  const Dominators& dominators() const { return dominators_; }
  // The only block outside the loop that branches to it, or kNoBlock.
  BlockIndex entryOf(BlockIndex header) const {
    const bool hasOne =
        isHeader(header) && graph_->predecessors(header).size() == backEdgeCount[header] + 1;
    return hasOne ? dominators_.parent(header) : kNoBlock;
  }
  // Whether no iteration goes round without passing the block.
  bool runsEachTime(BlockIndex header, BlockIndex block) const {
    return block == header ||
           (backEdgeCount[header] == 1 && dominators_.dominates(block, latch[header]));
  }

 private:
  NaturalLoops(const Graph& graph, Dominators dominators);

  const Graph* graph_;
  Dominators dominators_;
};

}  // namespace spirula
