// A structured graph that runs the same blocks in the same order as a given one.
//
// One sweep over the schedule opens a construct at each branch and loop, and closes it when a block
// comes up that is also reached from outside. An edge that cannot go straight to its destination
// goes to the construct's merge block instead and travels on from there. Where edges with different
// destinations share a path, a selector (the destination's position) tells them apart, and a guard
// `selector < limit` stands before each block or loop that only some of them want. A side entry
// into a loop is the same thing: it enters at the top, and passes the guards up to its block.
//
// No block is copied, and each block and edge adds a bounded number of nodes.
#pragma once

#include "passes/structurize/schedule.h"

namespace spirula {

struct Skeleton {
  static constexpr uint32_t kNone = ~0U;

  struct Node {
    BlockIndex block = kNoBlock;   // None for a node that only passes control on.
    BlockIndex loopOf = kNoBlock;  // In a loop header: the block that headed the loop before.
    uint32_t merge = kNone;
    uint32_t continueTarget = kNone;
    uint32_t firstIn = kNone;
    // A block's links are in the order of its successors. A guard has two, and takes the first if
    // the selector is below `limit`. An unreachable merge block has none.
    uint32_t firstOut = 0;
    uint32_t outCount = 0;
    uint32_t limit = 0;
    bool isShared = false;  // Edges with different destinations pass through it.
  };

  struct Link {
    uint32_t from = kNone;
    uint32_t to = kNone;
    uint32_t nextIn = kNone;  // Another link to the same node, never from the same one.
    uint32_t selector =
        kNone;  // None if it carries several: then it is the one that came to `from`.
  };

  template <typename Visit>
  void forEachIn(uint32_t node, Visit visit) const {
    for (uint32_t link = nodes[node].firstIn; link != kNone; link = links[link].nextIn) {
      visit(links[link]);
    }
  }
  bool hasOneIn(uint32_t node) const {
    return nodes[node].firstIn != kNone && links[nodes[node].firstIn].nextIn == kNone;
  }

  std::vector<Node> nodes;  // All links but back edges go forward.
  std::vector<Link> links;
  bool hasSharedNodes = false;
};

Skeleton buildSkeleton(const Graph& cfg, const Schedule& schedule);

}  // namespace spirula
