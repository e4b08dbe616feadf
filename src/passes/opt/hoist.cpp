#include "passes/opt/hoist.h"

#include "analysis/aliasing.h"
#include "analysis/effects.h"
#include "analysis/natural_loops.h"
#include "analysis/speculation.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/opt/loop_counter.h"
#include "target/types.h"

namespace spirula::opt {
namespace {

// How many loops an instruction may leave, which keeps the time linear.
constexpr uint32_t kMaxLevels = 4;

class Hoister {
 public:
  Hoister(Tuning& tuning, Function& function, const Cfg& cfg, const NaturalLoops& nest)
      : m_(tuning.m),
        target_(tuning.context.target),
        aliasing_(tuning.aliasing),
        homes_(tuning.blockOfValue),
        function_(function),
        cfg_(cfg),
        nest_(nest) {}

  // Says whether it added blocks.
  bool run() {
    for (const BlockIndex index : cfg_.reversePostorder()) {
      const BlockIndex loop = nest_.loopOf(index);
      if (loop == kNoBlock) continue;
      std::vector<Id>& insts = block(index).insts;
      const bool mayLeave = nest_.entryOf(loop) != kNoBlock && nest_.runsEachTime(loop, index);
      auto kept = insts.begin();
      for (const Id id : insts) {
        homes_[id] = index;
        if (!mayLeave || !isInvariant(m_[id], loop) || !tryToHoist(id, index)) *kept++ = id;
      }
      insts.erase(kept, insts.end());
    }
    return placeHoisted();
  }

 private:
  struct Hoisted {
    BlockIndex header;
    Id inst;
  };

  Block& block(BlockIndex index) const { return function_.blocks[index]; }

  // Instructions outside all loops count as being in the entry block.
  [[gnu::always_inline]] bool isInvariant(const Inst& inst, BlockIndex loop) const {
    if (inst.op == Op::Phi || !inst.type) return false;
    bool varies = false;
    m_.forEachId(inst, [&](Id operand) __attribute__((always_inline)) {
      varies = varies || nest_.dominators().dominates(loop, homes_.get(operand));
    });
    return !varies;
  }

  bool tryToHoist(Id id, BlockIndex index) {
    BlockIndex place = index, left = kNoBlock;
    BlockIndex loop = nest_.loopOf(index);
    for (uint32_t level = 0; level < kMaxLevels && loop != kNoBlock; ++level) {
      if (!canLeave(id, loop, place)) break;
      place = left = loop;
      loop = nest_.enclosing[loop];
    }
    if (left == kNoBlock) return false;
    homes_[id] = nest_.entryOf(left);
    hoisted_.push_back({left, id});
    return true;
  }

  // `place` is the block of the instruction, or the header of the inner loop that it stands before.
  bool canLeave(Id id, BlockIndex loop, BlockIndex place) {
    const Inst& inst = m_[id];
    if (!isInvariant(inst, loop) || nest_.entryOf(loop) == kNoBlock) return false;
    if (!nest_.runsEachTime(loop, place)) return false;
    if (isStorageOnly(m_, target_, inst.type)) return false;
    if (inst.op == Op::AccessChain) return isAlwaysInBounds(m_, id) || isCertain(loop, place);
    if (inst.op != Op::Load) return isSpeculatable(m_, id);
    const Id pointer = view::Load{inst}.pointer;
    return isPlainAccess(inst) && (isAlwaysInBounds(m_, pointer) || isCertain(loop, place)) &&
           (changesOf(loop) & aliasing_.regionsOf(pointer)) == 0;
  }

  // Whether entering the loop means reaching the place.
  bool isCertain(BlockIndex loop, BlockIndex place) const {
    if (place == loop) return true;
    const Inst& terminator = m_[block(loop).terminator()];
    if (terminator.op != Op::BranchConditional || nest_.dominators().parent(place) != loop) {
      return false;
    }
    const view::BranchConditional branch{terminator};
    const Id label = block(place).label;
    const CountedLoop counted{block(loop), block(nest_.entryOf(loop)).label,
                              block(nest_.latch[loop]).label, branch.condition,
                              branch.ifTrue == label};
    return (branch.ifTrue == label || branch.ifFalse == label) &&
           countIterations(m_, counted, 1) == 1;
  }

  Regions changesOf(BlockIndex loop) {
    if (changes_.empty()) changes_ = aliasing_.changedInLoops(function_, cfg_, nest_);
    return changes_[loop];
  }

  bool placeHoisted() {
    if (hoisted_.empty()) return false;
    std::vector<BlockIndex> preheaders(cfg_.size(), kNoBlock);
    for (const Hoisted& each : hoisted_) {
      BlockIndex& before = preheaders[each.header];
      if (before == kNoBlock) {
        before = nest_.entryOf(each.header);
        if (cfg_.successors(before).size() > 1) before = splitEdge(before, each.header);
      }
      block(before).insts.insert(block(before).insts.end() - 1, each.inst);
    }
    return function_.blocks.size() != cfg_.size();
  }

  BlockIndex splitEdge(BlockIndex from, BlockIndex to) {
    const Id source = block(from).label, target = block(to).label;
    const Loc loc = m_[target].loc;
    const Id label = m_.create(Op::Label, {}, {}, loc);
    redirect(m_[block(from).terminator()], target, label);
    renamePredecessors(m_, block(to), [&](Id each) { return each == source ? label : each; });
    function_.blocks.push_back({label, {m_.create(Op::Branch, {}, {target}, loc)}});
    return static_cast<BlockIndex>(function_.blocks.size() - 1);
  }

  Module& m_;
  const Target& target_;
  Aliasing& aliasing_;
  IdMap<BlockIndex>& homes_;
  Function& function_;
  const Cfg& cfg_;
  const NaturalLoops& nest_;
  std::vector<Hoisted> hoisted_;
  std::vector<Regions> changes_;  // By header.
};

}  // namespace

void hoist(Tuning& tuning, Function& function, ControlFlow& flow) {
  const NaturalLoops* nest = function.blocks.size() > 1 ? flow.naturalLoops() : nullptr;
  if (nest == nullptr || !Hoister(tuning, function, flow.cfg(), *nest).run()) return;
  sortBlocks(tuning.m, function);
  flow.invalidate();
}

}  // namespace spirula::opt
