// The order in which the structurizer lays out a function's blocks.
//
// All edges but back edges go forward, and each loop is one range of positions that starts with
// its header and ends with its latch. That alone makes the result right. It is natural because
// whatever a branch's arm dominates is one range too, and joins come after all arms.
#pragma once

#include "analysis/loop_forest.h"

namespace spirula {

struct Schedule {
  struct Slot {
    BlockIndex block = kNoBlock;  // None for a latch that has to be made.
    // The lowest position with an edge to this block or, for a header, to any block of its loop.
    uint32_t firstSource = ~0U;
    uint32_t loopEnd = 0;  // For a header, the position after its loop.
    bool isSwitch = false;
  };

  std::vector<Slot> slots;
  std::vector<uint32_t> positionOf;  // By block.
};

// Needs: every block is reachable.
Schedule scheduleBlocks(const Module& m, const Function& function, const Graph& cfg,
                        LoopForest loops);

}  // namespace spirula
