#include "passes/structurize/schedule.h"

#include <algorithm>
#include <utility>

#include "analysis/dominators.h"

namespace spirula {
namespace {

// A block this short costs less inside a loop than the flag that would lead to it after the loop.
constexpr size_t kShortExitBlock = 12;

bool involvesOthers(Op op) {
  const spec::OpSpec& spec = spec::of(op);
  return spec.effect == Effect::Convergent ||
         (spec.effect == Effect::SideEffects && spec.category != Category::Memory &&
          spec.category != Category::Atomic);
}

class Scheduler {
 public:
  Scheduler(const Module& m, const Function& function, const Graph& cfg, LoopForest loops)
      : m_(m),
        function_(function),
        cfg_(cfg),
        loops_(std::move(loops)),
        dag_(cfg.size(), loops_.forwardEdges),
        extents_(cfg.size(), 1) {}

  Schedule run() {
    adoptShortExits();
    const std::vector<BlockIndex> order = armsBeforeJoins();
    assignPositions(order);
    findFirstSources(order);
    return std::move(schedule_);
  }

 private:
  bool isSwitch(BlockIndex block) const {
    return m_.opOf(function_.blocks[block].terminator()) == Op::Switch;
  }

  // For an edge without side entries, from a block whose innermost loop is `header`'s.
  bool staysIn(BlockIndex header, BlockIndex target) const {
    return target == header || loops_.enclosing[target] == header;
  }

  // Invocations leave a loop at different times, so whatever they do together must wait until
  // after it.
  bool mayRunInsideLoop(BlockIndex block) const {
    const std::vector<Id>& insts = function_.blocks[block].insts;
    return cfg_.predecessors(block).size() == 1 && cfg_.successors(block).size() <= 1 &&
           insts.size() <= kShortExitBlock && std::none_of(insts.begin(), insts.end(), [&](Id id) {
             return involvesOthers(m_.opOf(id));
           });
  }

  // The `x` of `if (c) { x; break; }` is no part of the cycle, but belongs in the loop construct.
  void adoptShortExits() {
    std::vector<uint32_t> exitCounts(cfg_.size());
    std::vector<Graph::Edge> exits;
    for (const Graph::Edge edge : loops_.forwardEdges) {
      const BlockIndex header = loops_.loopOf(edge.from);
      if (header == kNoBlock || staysIn(header, edge.to)) continue;
      ++exitCounts[header];
      exits.push_back(edge);
    }
    for (const Graph::Edge edge : exits) {
      const BlockIndex header = loops_.loopOf(edge.from);
      if (exitCounts[header] < 2 || !mayRunInsideLoop(edge.to)) continue;
      loops_.enclosing[edge.to] = header;
      if (cfg_.successors(edge.to).empty()) --exitCounts[header];
    }
  }

  // A preorder of the dominator tree.
  std::vector<BlockIndex> armsBeforeJoins() const {
    const Dominators dominators(dag_);
    const auto isArm = [&](BlockIndex block) { return dag_.predecessors(block).size() == 1; };
    std::vector<BlockIndex> order;
    order.reserve(cfg_.size());
    std::vector<BlockIndex> stack{0};
    std::vector<BlockIndex> children;
    while (!stack.empty()) {
      const BlockIndex block = stack.back();
      stack.pop_back();
      order.push_back(block);

      children.clear();
      for (const BlockIndex successor : cfg_.successors(block)) {
        if (dominators.parent(successor) == block && isArm(successor))
          children.push_back(successor);
      }
      const size_t armCount = children.size();
      const uint32_t end = dominators.preorderOf(block) + dominators.subtreeSize(block);
      for (uint32_t at = dominators.preorderOf(block) + 1; at < end;) {
        const BlockIndex child = dominators.preorder()[at];
        if (!isArm(child)) children.push_back(child);
        at += dominators.subtreeSize(child);
      }
      // If the shorter arm is an early exit, the longer one can follow the selection and not nest.
      if (armCount == 2 && children.size() == 2 &&
          dominators.subtreeSize(children[1]) < dominators.subtreeSize(children[0])) {
        std::swap(children[0], children[1]);
      }
      stack.insert(stack.end(), children.rbegin(), children.rend());
    }
    return order;
  }

  // The block that can be the loop's continue target as it is, if there is one.
  BlockIndex ownLatch(BlockIndex header) const {
    const BlockIndex latch = loops_.latch[header];
    if (loops_.backEdgeCount[header] != 1 || loops_.loopOf(latch) != header || isSwitch(latch)) {
      return kNoBlock;
    }
    for (const BlockIndex target : dag_.successors(latch)) {
      if (staysIn(header, target)) return kNoBlock;
    }
    return latch;
  }

  void assignPositions(const std::vector<BlockIndex>& order) {
    size_t total = 0;
    for (auto block = order.rbegin(); block != order.rend(); ++block) {
      if (loops_.isHeader(*block)) {
        loops_.latch[*block] = ownLatch(*block);
        if (loops_.latch[*block] == kNoBlock) ++extents_[*block];
      }
      const BlockIndex outer = loops_.enclosing[*block];
      if (outer == kNoBlock) {
        total += extents_[*block];
      } else {
        extents_[outer] += extents_[*block];
      }
    }

    schedule_.slots.resize(total);
    schedule_.positionOf.resize(cfg_.size());
    std::vector<uint32_t> nextInLoop(cfg_.size());
    uint32_t nextOutside = 0;
    for (const BlockIndex block : order) {
      const BlockIndex outer = loops_.enclosing[block];
      uint32_t position = 0;
      if (outer != kNoBlock && loops_.latch[outer] == block) {
        position = slotOf(outer).loopEnd - 1;
      } else {
        uint32_t& next = outer == kNoBlock ? nextOutside : nextInLoop[outer];
        position = std::exchange(next, next + extents_[block]);
      }
      schedule_.positionOf[block] = position;
      nextInLoop[block] = position + 1;
      slotOf(block) = {.block = block,
                       .loopEnd = loops_.isHeader(block) ? position + extents_[block] : 0,
                       .isSwitch = isSwitch(block)};
    }
  }

  void findFirstSources(const std::vector<BlockIndex>& order) {
    for (auto block = order.rbegin(); block != order.rend(); ++block) {
      uint32_t& first = slotOf(*block).firstSource;
      for (const BlockIndex source : cfg_.predecessors(*block)) {
        first = std::min(first, schedule_.positionOf[source]);
      }
      if (const BlockIndex outer = loops_.enclosing[*block]; outer != kNoBlock) {
        slotOf(outer).firstSource = std::min(slotOf(outer).firstSource, first);
      }
    }
  }

  Schedule::Slot& slotOf(BlockIndex block) { return schedule_.slots[schedule_.positionOf[block]]; }

  const Module& m_;
  const Function& function_;
  const Graph& cfg_;
  LoopForest loops_;
  Graph dag_;
  std::vector<uint32_t> extents_;  // How many positions a block takes; a header, with its loop.
  Schedule schedule_;
};

}  // namespace

Schedule scheduleBlocks(const Module& m, const Function& function, const Graph& cfg,
                        LoopForest loops) {
  return Scheduler(m, function, cfg, std::move(loops)).run();
}

}  // namespace spirula
