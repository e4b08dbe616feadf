// scf.forall and scf.parallel. A mapping spreads the iterations over the launch: each workgroup or
// invocation takes the one of its own number, and then every nth. So each runs once, whatever the
// size of the launch.
#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "from_mlir/lowering/join.h"
#include "from_mlir/memrefs/tiles.h"
#include "from_mlir/ops/launch.h"
#include "from_mlir/ops/rules.h"

namespace spirula::from_mlir {
namespace {

enum class Level : uint8_t { Sequential, Block, Thread, Warpgroup, Warp, Lane };

// Sets of what loops are spread over, for `Lowering::mappedAxes`.
constexpr uint32_t kGridAxes = 07, kWorkgroupAxes = 070, kLanes = 0100, kSubgroups = 0200;
constexpr uint32_t kWithinWorkgroup = kWorkgroupAxes | kLanes | kSubgroups;
constexpr int64_t kWarpsInWarpgroup = 4;

// What runs one dimension of a loop.
struct Processor {
  Level level = Level::Sequential;
  uint32_t axis = 0;
  bool isLinear = false;  // Then the axis only orders the dimensions, of which 0 is the fastest.

  uint32_t axes() const {
    switch (level) {
    case Level::Sequential: return 0;
    case Level::Block: return isLinear ? kGridAxes : 1U << axis;
    case Level::Thread: return isLinear ? kWorkgroupAxes : 010U << axis;
    case Level::Lane: return kLanes;
    default: return kSubgroups;
    }
  }
};
using Mapping = std::vector<Processor>;

// From `#gpu.thread<x>`, `#gpu.warp<linear_dim_1>` or `#gpu.loop_dim_map<processor = block_y,
// ...>`.
Processor processorOf(Lowering& l, Attr attr) {
  static constexpr std::pair<std::string_view, Level> kLevels[] = {{"block", Level::Block},
                                                                   {"thread", Level::Thread},
                                                                   {"warpgroup", Level::Warpgroup},
                                                                   {"warp", Level::Warp},
                                                                   {"lane", Level::Lane}};
  const std::string text = attr.text();
  std::string_view rest = text;
  const auto take = [&](std::string_view prefix) {
    const bool isThere = rest.starts_with(prefix);
    if (isThere) rest.remove_prefix(prefix.size());
    return isThere;
  };
  if (take("#gpu.loop_dim_map<processor = ") || take("#gpu.")) {
    if (take("sequential")) return {};
    for (const auto& [name, level] : kLevels) {
      if (!take(name) || !(take("<") || take("_"))) continue;
      const bool isNumbered = take("linear_dim_");
      return {level, static_cast<uint32_t>(rest[0] - (isNumbered ? '0' : 'x')),
              isNumbered || level > Level::Thread};
    }
  }
  fail(l.loc,
       "a loop cannot be mapped by '{}'; use #gpu.block, #gpu.thread, #gpu.warp or #gpu.lane",
       text);
}

Mapping mappingOf(Lowering& l, Operation op) {
  Mapping mapping;
  for (const Attr attr : op.attr("mapping").elements()) mapping.push_back(processorOf(l, attr));
  return mapping;
}

uint32_t axesOf(const Mapping& mapping) {
  uint32_t axes = 0;
  for (const Processor& processor : mapping) axes |= processor.axes();
  return axes;
}

bool isParallelLoop(Operation op) {
  return op.name() == "scf.forall" || op.name() == "scf.parallel";
}

uint32_t axesInside(Lowering& l, Operation loop) {
  uint32_t axes = 0;
  for (std::vector<Operation> pending{loop}; !pending.empty();) {
    const Operation outer = pending.back();
    pending.pop_back();
    for (size_t i = 0; i < outer.regionCount(); ++i) {
      for (SourceBlock block = outer.region(i); block; block = block.next()) {
        for (Operation op = block.first(); op; op = op.next()) {
          if (op.regionCount() == 0) continue;
          if (isParallelLoop(op)) axes |= axesOf(mappingOf(l, op));
          pending.push_back(op);
        }
      }
    }
  }
  return axes;
}

Rank linearRankAt(Lowering& l, Level level) {
  if (level == Level::Block) return linearRank(l, BuiltIn::WorkgroupId, BuiltIn::NumWorkgroups);
  if (level == Level::Thread)
    return linearRank(l, BuiltIn::LocalInvocationId, BuiltIn::WorkgroupSize);
  const auto read = [&](BuiltIn builtIn) {
    return l.readBuiltIn(builtIn, l.module.types.indexType());
  };
  if (level == Level::Lane)
    return {read(BuiltIn::SubgroupLocalInvocationId), read(BuiltIn::SubgroupSize)};
  const Rank warp{read(BuiltIn::SubgroupId), read(BuiltIn::NumSubgroups)};
  if (level == Level::Warp) return warp;
  return {l.binary(Op::UDiv, warp.own, kWarpsInWarpgroup),
          l.binary(Op::UDiv, l.add(warp.count, l.index(kWarpsInWarpgroup - 1)), kWarpsInWarpgroup)};
}

struct Space {
  std::vector<Id> lower, upper, steps;
};

class MappedLoop {
 public:
  MappedLoop(Lowering& l, Operation op, Mapping mapping, Space space)
      : l_(l),
        op_(op),
        mapping_(std::move(mapping)),
        space_(std::move(space)),
        axes_(axesOf(mapping_)),
        outerAxes_(l.mappedAxes) {}

  void run() {
    check();
    l_.mappedAxes |= axes_;
    writeIf(l_, takesPart(), [&] { mapping_[0].isLinear ? spreadLinearly() : spreadAlongAxes(); });
    l_.mappedAxes = outerAxes_;
    // What follows the loop sees all of its iterations done, as far as invocations can wait.
    if (axes_ == kLanes) {
      if ((outerAxes_ & kSubgroups) == 0 || !endsOuterLoop())
        synchronize(l_, kSharedMemory, Scope::Subgroup);
    } else if ((axes_ & kWithinWorkgroup) != 0 && (outerAxes_ & kWithinWorkgroup) == 0) {
      synchronize(l_, kSharedMemory);
    }
  }

 private:
  bool endsOuterLoop() const {
    return isParallelLoop(op_.parent()) && !op_.parent().attr("mapping").elements().empty() &&
           !op_.next().next();
  }

  void check() const {
    if (mapping_.size() != space_.lower.size())
      fail(l_.loc, "the mapping needs one entry for each dimension");
    if (op_.resultCount() != 0)
      fail(l_.loc, "a loop with a mapping cannot reduce; use 'gpu.all_reduce'");
    const Processor& first = mapping_[0];
    uint32_t taken = outerAxes_;
    for (const Processor& each : mapping_) {
      if (each.isLinear != first.isLinear || (each.isLinear && each.level != first.level)) {
        fail(l_.loc, "this mapping mixes kinds of processors; use a loop for each kind");
      }
      const bool isRepeated = (each.axes() & (each.isLinear ? outerAxes_ : taken)) != 0;
      taken |= each.axes();
      const bool splitsTwice =
          (taken & kWorkgroupAxes) != 0 && (taken & (kSubgroups | kLanes)) != 0;
      if (isRepeated || splitsTwice || ((outerAxes_ & kLanes) != 0 && each.axes() == kSubgroups)) {
        fail(l_.loc, "these invocations are taken already, by this loop or by one around it");
      }
    }
    const bool cannotWait = (axes_ & kWorkgroupAxes) != 0 && (outerAxes_ & kWorkgroupAxes) != 0;
    if (cannotWait && !endsOuterLoop()) {
      fail(l_.loc,
           "a loop over threads must end the one around it, since only some could wait for it");
    }
  }

  // Along an axis that no loop is spread over, only the first would not repeat another's work.
  Id takesPart() {
    const uint32_t levels = ((axes_ & kGridAxes) != 0 ? kGridAxes : 0) |
                            ((axes_ & kWorkgroupAxes) != 0 ? kWorkgroupAxes : 0);
    const uint32_t idle = levels & ~(l_.mappedAxes | axesInside(l_, op_));
    Id all;
    for (uint32_t bit = 0; bit < 6; ++bit) {
      if ((idle >> bit & 1) == 0) continue;
      const Rank rank = rankAlong(bit < 3 ? Level::Block : Level::Thread, bit % 3);
      if (constantBits(l_.m, rank.count) == 1U) continue;
      const Id isFirst = l_.compare(Op::IEqual, rank.own, 0);
      all = all ? l_.binary(Op::BitwiseAnd, all, isFirst) : isFirst;
    }
    return all ? all : boolConstant(l_.m, true);
  }

  Rank rankAlong(Level level, uint32_t axis) {
    const bool isBlock = level == Level::Block;
    return {launchValue(l_, isBlock ? BuiltIn::WorkgroupId : BuiltIn::LocalInvocationId, axis),
            launchValue(l_, isBlock ? BuiltIn::NumWorkgroups : BuiltIn::WorkgroupSize, axis)};
  }

  void spreadAlongAxes() {
    for (size_t i = 0; i < mapping_.size(); ++i) {
      if (mapping_[i].level == Level::Sequential) continue;
      const Rank rank = rankAlong(mapping_[i].level, mapping_[i].axis);
      space_.lower[i] = l_.add(space_.lower[i], l_.multiply(rank.own, space_.steps[i]));
      space_.steps[i] = l_.multiply(space_.steps[i], rank.count);
    }
    loopNest(l_, space_.lower, space_.upper, space_.steps, {}, {},
             [&](const Values& counters, Values none) {
               l_.lowerBody(op_.region(), counters);
               return none;
             });
  }

  Id tripCount(size_t i) {
    const Id span = l_.subtract(space_.upper[i], space_.lower[i]), step = space_.steps[i];
    const std::optional<int64_t> knownSpan = constantSigned(l_.m, span),
                                 knownStep = constantSigned(l_.m, step);
    if (knownSpan && knownStep > 0) {
      return l_.index(*knownSpan <= 0 ? 0 : (*knownSpan - 1) / *knownStep + 1);
    }
    const Id positive = expand::intMax(l_, span, l_.index(0), Sign::Signed);
    return knownStep == 1 ? positive : expand::ceilDivide(l_, positive, step, Sign::Unsigned);
  }

  void spreadLinearly() {
    std::vector<size_t> order(mapping_.size());
    std::iota(order.begin(), order.end(), size_t{0});
    std::ranges::sort(order, {}, [&](size_t i) { return std::pair(mapping_[i].axis, i); });
    std::vector<Id> counts;
    Id total = l_.index(1);
    for (size_t i = 0; i < mapping_.size(); ++i)
      total = l_.multiply(total, counts.emplace_back(tripCount(i)));
    const Rank rank = linearRankAt(l_, mapping_[0].level);
    countedLoop(l_, {rank.own, total, rank.count}, {}, {}, [&](Id number, Values none) {
      Values counters(order.size());
      for (const size_t i : order) {
        const bool isSlowest = i == order.back();
        const Id own = isSlowest ? number : l_.binary(Op::UMod, number, counts[i]);
        if (!isSlowest) number = l_.binary(Op::UDiv, number, counts[i]);
        counters[i] = l_.add(space_.lower[i], l_.multiply(own, space_.steps[i]));
      }
      l_.lowerBody(op_.region(), counters);
      return none;
    });
  }

  Lowering& l_;
  Operation op_;
  Mapping mapping_;
  Space space_;
  uint32_t axes_, outerAxes_;
};

// `firstInitial` is the first operand that a reduction starts from.
Id lowerLoop(Lowering& l, Operation op, Space space, size_t firstInitial) {
  if (Mapping mapping = mappingOf(l, op); axesOf(mapping) != 0) {
    MappedLoop(l, op, std::move(mapping), std::move(space)).run();
    return {};
  }
  const SourceBlock body = op.region();
  const auto iteration = [&](const Values& counters, Values totals) {
    const Values terms = l.lowerBody(body, counters);
    for (size_t i = 0; i < totals.size(); ++i) {
      totals[i] = l.lowerBody(body.last().region(i), {totals[i], terms[i]})[0];
    }
    return totals;
  };
  return l.bindResults(op, loopNest(l, space.lower, space.upper, space.steps, resultTypes(l, op),
                                    l.values(op, firstInitial), iteration));
}

Id parallel(Lowering& l, Operation op) {
  const size_t rank = op.region().argumentCount();
  return lowerLoop(
      l, op, {l.operands(op, 0, rank), l.operands(op, rank, rank), l.operands(op, 2 * rank, rank)},
      3 * rank);
}

Id forAll(Lowering& l, Operation op) {
  if (op.resultCount() != 0)
    fail(l.loc, "'scf.forall' cannot have outputs; bufferize the code first");
  size_t next = 0;
  Space space{l.mixedList(op, "staticLowerBound", next), l.mixedList(op, "staticUpperBound", next),
              l.mixedList(op, "staticStep", next)};
  return lowerLoop(l, op, std::move(space), op.operandCount());
}

constexpr std::string_view kMapped =
    "A `mapping` [spreads the iterations](mlir.md#parallel-loops) over the launch. Without one, "
    "each invocation runs them all, in order";

constexpr OpRule kRules[] = {
    {"scf.parallel", parallel, kMapped},
    {"scf.forall", forAll, kMapped},
};

}  // namespace

Rules parallelRules() { return kRules; }

}  // namespace spirula::from_mlir
