#include "passes/opt/hoist.h"

#include <algorithm>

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
  Hoister(Module& m, const Target& target) : m_(m), target_(target) {}

  void run(Function& function) {
    const Cfg cfg(m_, function);
    const std::optional<NaturalLoops> nest = NaturalLoops::find(cfg);
    if (!nest) return;
    function_ = &function;
    cfg_ = &cfg;
    nest_ = &*nest;
    hoisted_.assign(cfg.size(), {});
    changes_.clear();
    for (const BlockIndex index : cfg.reversePostorder()) {
      if (nest->loopOf(index) == kNoBlock) continue;
      std::erase_if(block(index).insts, [&](Id id) { return tryToHoist(id, index); });
    }
    placeHoisted();
  }

 private:
  // Instructions outside all loops count as being in the entry block.
  BlockIndex homeOf(Id value) const { return homes_.get(value); }
  Block& block(BlockIndex index) const { return function_->blocks[index]; }

  bool tryToHoist(Id id, BlockIndex index) {
    BlockIndex place = index, left = kNoBlock;
    BlockIndex loop = nest_->loopOf(index);
    for (uint32_t level = 0; level < kMaxLevels && loop != kNoBlock; ++level) {
      if (!canLeave(id, loop, place)) break;
      place = left = loop;
      loop = nest_->enclosing[loop];
    }
    homes_[id] = left == kNoBlock ? index : nest_->entryOf(left);
    if (left != kNoBlock) hoisted_[left].push_back(id);
    return left != kNoBlock;
  }

  // `place` is the block of the instruction, or the header of the inner loop that it stands before.
  bool canLeave(Id id, BlockIndex loop, BlockIndex place) {
    const Inst& inst = m_[id];
    if (inst.op == Op::Phi || !inst.type) return false;
    bool isInvariant = true;
    m_.forEachId(inst, [&](Id operand) {
      isInvariant = isInvariant && !nest_->dominators().dominates(loop, homeOf(operand));
    });
    if (!isInvariant || nest_->entryOf(loop) == kNoBlock || !nest_->runsEachTime(loop, place)) {
      return false;
    }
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
    if (terminator.op != Op::BranchConditional || nest_->dominators().parent(place) != loop) {
      return false;
    }
    const view::BranchConditional branch{terminator};
    const Id label = block(place).label;
    const CountedLoop counted{block(loop), block(nest_->entryOf(loop)).label,
                              block(nest_->latch[loop]).label, branch.condition,
                              branch.ifTrue == label};
    return (branch.ifTrue == label || branch.ifFalse == label) &&
           countIterations(m_, counted, 1) == 1;
  }

  Regions changesOf(BlockIndex loop) {
    if (changes_.empty()) changes_ = aliasing_.changedInLoops(*function_, *cfg_, *nest_);
    return changes_[loop];
  }

  void placeHoisted() {
    bool hasNewBlocks = false;
    for (BlockIndex header = 0; header < hoisted_.size(); ++header) {
      const std::vector<Id>& insts = hoisted_[header];
      if (insts.empty()) continue;
      BlockIndex before = nest_->entryOf(header);
      if (cfg_->successors(before).size() > 1) {
        before = splitEdge(before, header);
        hasNewBlocks = true;
      }
      block(before).insts.insert(block(before).insts.end() - 1, insts.begin(), insts.end());
    }
    if (hasNewBlocks) sortBlocks(m_, *function_);
  }

  BlockIndex splitEdge(BlockIndex from, BlockIndex to) {
    const Id source = block(from).label, target = block(to).label;
    const Loc loc = m_[target].loc;
    const Id label = m_.create(Op::Label, {}, {}, loc);
    redirect(m_[block(from).terminator()], target, label);
    renamePredecessors(m_, block(to), [&](Id each) { return each == source ? label : each; });
    function_->blocks.push_back({label, {m_.create(Op::Branch, {}, {target}, loc)}});
    return static_cast<BlockIndex>(function_->blocks.size() - 1);
  }

  Module& m_;
  const Target& target_;
  Aliasing aliasing_{m_};
  IdMap<BlockIndex> homes_;

  Function* function_ = nullptr;
  const Cfg* cfg_ = nullptr;
  const NaturalLoops* nest_ = nullptr;
  // By header.
  std::vector<std::vector<Id>> hoisted_;
  std::vector<Regions> changes_;
};

}  // namespace

void hoist(Module& m, const PassContext& context) {
  Hoister hoister(m, context.target);
  for (Function& function : m.functions) {
    if (function.blocks.size() > 1) hoister.run(function);
  }
}

}  // namespace spirula::opt
