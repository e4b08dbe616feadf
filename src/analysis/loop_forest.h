// The loops of any graph, irreducible ones too, in almost linear time.
//
// A loop is a strongly connected region, and its header the block that a depth-first search meets
// first. Its inner loops are those of the region without the header. (Havlak's forest, with
// Ramalingam's method to look at each edge once.)
#pragma once

#include "analysis/cfg.h"

namespace spirula {

struct LoopForest {
  explicit LoopForest(const Graph& graph);

  bool isHeader(BlockIndex block) const { return backEdgeCount[block] != 0; }
  // The header of the innermost loop that holds the block, or kNoBlock.
  BlockIndex loopOf(BlockIndex block) const { return isHeader(block) ? block : enclosing[block]; }

  // Like `loopOf`, but for a header it is the next loop out.
  std::vector<BlockIndex> enclosing;
  std::vector<uint32_t> backEdgeCount;
  std::vector<BlockIndex> latch;  // For a header, the source of one of its back edges.
  // The edges that are not back edges. One that enters a loop from the side ends at its header.
  std::vector<Graph::Edge> forwardEdges;
};

}  // namespace spirula
