#include "passes/opt/if_convert.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "analysis/effects.h"
#include "analysis/loop_forest.h"
#include "analysis/speculation.h"
#include "passes/opt/branches.h"
#include "passes/opt/phis.h"
#include "target/types.h"

namespace spirula::opt {
namespace {

// In operations on one lane: what an arm may cost, and the selects after it.
constexpr uint32_t kMaxArmCost = 16, kMaxSelects = 8;
constexpr uint32_t kSlowOperation = 4;
// These keep the time linear.
constexpr size_t kMaxInstructions = 24, kMaxPredecessors = 16, kMaxPhis = 32;

// What most often rules an arm out, and is quick to see.
bool isAccess(Op op) { return op == Op::Load || op == Op::Store; }

uint32_t costOf(const Module& m, const Inst& inst) {
  const uint32_t lanes = laneCount(m, inst.type) * (bitWidth(m, inst.type) == 64 ? 2 : 1);
  switch (inst.op) {
  case Op::Bitcast:
  case Op::CompositeConstruct:
  case Op::CompositeExtract:
  case Op::CompositeInsert:
  case Op::VectorShuffle: return 0;
  case Op::ExtInst:
  case Op::FDiv:
  case Op::FRem:
  case Op::FMod:
  case Op::UDiv:
  case Op::SDiv:
  case Op::UMod:
  case Op::SRem:
  case Op::SMod: return kSlowOperation * lanes;
  default: return lanes;
  }
}

class IfConverter : Builder {
 public:
  IfConverter(Tuning& tuning, ControlFlow& flow)
      : Builder(tuning.m),
        target_(tuning.context.target),
        replacements_(tuning.replacements),
        flow_(flow),
        cfg_(flow.cfg()),
        predecessorCounts_(cfg_.size()) {}

  void run(Function& function) {
    enter(function);
    for (BlockIndex index = 0; index < cfg_.size(); ++index) {
      predecessorCounts_[index] = cfg_.predecessors(index).size();
    }
    bool hasChanged = false, leavesChain = false;
    for (const BlockIndex index : std::views::reverse(cfg_.reversePostorder())) {
      if (!mayHaveArm(index)) continue;
      resumeBlock(index);
      hoistCommonStart();
      while (convertBranch()) {
        hasChanged = true;
        leavesChain |= !absorbSuccessor();
      }
    }
    if (!hasChanged) return;
    std::erase_if(function.blocks, [](const Block& each) { return each.insts.empty(); });
    flow_.invalidate();
    if (!leavesChain) return;
    joinBlocks(m, function, flow_.cfg(), replacements_);
    flow_.invalidate();
  }

 private:
  // An edge from the current block or from an arm, which is yet to be joined with another.
  struct Edge {
    Id from;
    Id to;
  };

  Block& blockOf(Id label) const { return function().blocks[cfg_.indexOf(label)]; }
  size_t& predecessorsOf(Id label) { return predecessorCounts_[cfg_.indexOf(label)]; }

  // Its successors are as they were, since only a block that dominates them can take them over.
  bool mayHaveArm(BlockIndex index) const {
    const std::span<const BlockIndex> targets = cfg_.successors(index);
    return targets.size() == 2 &&
           (predecessorCounts_[targets[0]] == 1 || predecessorCounts_[targets[1]] == 1);
  }

  bool isCheap(const Block& arm) const {
    if (arm.insts.size() > kMaxInstructions) return false;
    const Op end = m.opOf(arm.terminator());
    if (end != Op::Branch && end != Op::BranchConditional) return false;
    const Ids body = std::span(arm.insts).first(arm.insts.size() - 1);
    if (std::ranges::any_of(body, [&](Id id) { return isAccess(m.opOf(id)); })) return false;
    uint32_t cost = 0;
    for (const Id id : body) {
      if (!isSpeculatable(m, id)) return false;
      cost += costOf(m, m[id]);
    }
    return cost <= kMaxArmCost;
  }

  bool isInThisLoop(Id label) {
    const LoopForest& loops = flow_.loops();
    return loops.loopOf(cfg_.indexOf(label)) == loops.loopOf(blockIndex());
  }
  bool isArm(Id label) {
    return predecessorsOf(label) == 1 && isCheap(blockOf(label)) && isInThisLoop(label);
  }
  // The block to which an arm always goes on, or none.
  Id successorOf(Id arm) const {
    const Inst& end = m[blockOf(arm).terminator()];
    return end.op == Op::Branch ? view::Branch{end}.target : Id{};
  }

  bool areTwins(Id first, Id second) {
    Inst &one = m[first], &other = m[second];
    if (one.op != other.op || one.type != other.type) return false;
    const bool isLoad = one.op == Op::Load && isPlainAccess(one);
    if (!isLoad && effectOf(m, one) != Effect::Pure) return false;
    if (one.op == Op::SampledImage || isStorageOnly(m, target_, one.type)) return false;
    replacements_.apply(m, one);
    replacements_.apply(m, other);
    return std::ranges::equal(one.operands(), other.operands()) &&
           haveSameDecorations(m, one, other);
  }

  // What both arms begin with goes before the branch.
  void hoistCommonStart() {
    const Inst& terminator = m[block().terminator()];
    if (terminator.op != Op::BranchConditional) return;
    const view::BranchConditional branch{terminator};
    if (branch.ifTrue == branch.ifFalse) return;
    if (predecessorsOf(branch.ifTrue) != 1 || predecessorsOf(branch.ifFalse) != 1) return;
    std::vector<Id>&one = blockOf(branch.ifTrue).insts, &other = blockOf(branch.ifFalse).insts;
    if (!areTwins(one[0], other[0]) || !isInThisLoop(branch.ifTrue) ||
        !isInThisLoop(branch.ifFalse))
      return;
    int count = 0;
    for (; areTwins(one[count], other[count]); ++count) {
      replacements_.add(other[count], one[count]);
    }
    block().insts.insert(block().insts.end() - 1, one.begin(), one.begin() + count);
    one.erase(one.begin(), one.begin() + count);
    other.erase(other.begin(), other.begin() + count);
  }

  bool convertBranch() {
    const Inst& terminator = m[block().terminator()];
    if (terminator.op != Op::BranchConditional) return false;
    const auto [branch, condition, ifTrue, ifFalse, weights] = view::BranchConditional{terminator};
    if (ifTrue == ifFalse) return false;
    loc = terminator.loc;
    line = terminator.line;
    const bool isTrueArm = isArm(ifTrue), isFalseArm = isArm(ifFalse);
    const Id here = currentLabel();
    const Edge onTrue = isTrueArm ? Edge{ifTrue, successorOf(ifTrue)} : Edge{};
    const Edge onFalse = isFalseArm ? Edge{ifFalse, successorOf(ifFalse)} : Edge{};
    return convertToSelects(condition, onTrue, onFalse) ||
           convertToSelects(condition, onTrue, {here, ifFalse}) ||
           convertToSelects(condition, {here, ifTrue}, onFalse) ||
           (isTrueArm && joinConditions(condition, true, ifTrue, ifFalse)) ||
           (isFalseArm && joinConditions(condition, false, ifFalse, ifTrue));
  }

  // Both edges lead to one block.
  bool convertToSelects(Id condition, Edge onTrue, Edge onFalse) {
    if (!onTrue.to || onTrue.to != onFalse.to || !canSelect(onTrue, onFalse)) return false;
    block().insts.pop_back();
    for (const Id from : {onTrue.from, onFalse.from}) {
      if (from != currentLabel()) takeOver(from);
    }
    selectIncoming(condition, onTrue, onFalse);
    branch(onTrue.to);
    return true;
  }

  // The arm, which runs if the condition has the value `when`, branches to `common` too.
  bool joinConditions(Id condition, bool when, Id arm, Id common) {
    const Inst& end = m[blockOf(arm).terminator()];
    if (end.op != Op::BranchConditional) return false;
    const view::BranchConditional inner{end};
    if ((inner.ifTrue == common) == (inner.ifFalse == common)) return false;
    const bool isOtherIfTrue = inner.ifFalse == common;
    const Id other = isOtherIfTrue ? inner.ifTrue : inner.ifFalse;
    const Edge viaArm{arm, common}, direct{currentLabel(), common};
    if (!isInThisLoop(other) || !canRename(other) || !canSelect(viaArm, direct)) return false;

    block().insts.pop_back();
    takeOver(arm);
    selectIncoming(condition, when ? viaArm : direct, when ? direct : viaArm);
    rename(other, arm);
    // By De Morgan's rule, the arm's own condition keeps its sense.
    const Id outer = when == isOtherIfTrue ? condition : unary(Op::LogicalNot, condition);
    const Op op = isOtherIfTrue ? Op::LogicalAnd : Op::LogicalOr;
    branchIf(emit(op, m.typeOf(condition), {outer, inner.condition}), inner.ifTrue, inner.ifFalse);
    return true;
  }

  bool canRename(Id label) {
    return predecessorsOf(label) <= kMaxPredecessors &&
           m.opOf(blockOf(label).insts[std::min(kMaxPhis, blockOf(label).insts.size() - 1)]) !=
               Op::Phi;
  }

  bool canSelect(Edge one, Edge other) {
    if (!isInThisLoop(one.to) || !canRename(one.to)) return false;
    uint32_t selects = 0;
    for (const Id phi : phisOf(m, blockOf(one.to))) {
      if (incomingValue({m[phi]}, one.from) == incomingValue({m[phi]}, other.from)) continue;
      const Id type = m.typeOf(phi);
      if (!isInt(m, type) && !isFloat(m, type) && !isBool(m, type)) return false;
      selects += laneCount(m, type);
    }
    return selects <= kMaxSelects;
  }

  // Moves a block's instructions, but for its terminator, to the current one.
  void takeOver(Id label) {
    std::vector<Id> insts = std::exchange(blockOf(label).insts, {});
    block().insts.insert(block().insts.end(), insts.begin(), insts.end() - 1);
  }

  Id choose(Id condition, Id ifTrue, Id ifFalse) {
    const Id type = m.typeOf(ifTrue);
    if (ifTrue == ifFalse || m.opOf(ifFalse) == Op::Undef) return ifTrue;
    if (m.opOf(ifTrue) == Op::Undef) return ifFalse;
    if (m.opOf(ifFalse) == Op::ConstantFalse)
      return emit(Op::LogicalAnd, type, {condition, ifTrue});
    if (m.opOf(ifTrue) == Op::ConstantTrue) return emit(Op::LogicalOr, type, {condition, ifFalse});
    // Before SPIR-V 1.4, a select has a condition for each lane.
    const Id conditions = splat(condition, withScalar(m, type, m.typeOf(condition)));
    return emit(Op::Select, type, {conditions, ifTrue, ifFalse});
  }

  void selectIncoming(Id condition, Edge onTrue, Edge onFalse) {
    for (const Id phi : phisOf(m, blockOf(onTrue.to))) {
      const Id value = choose(condition, incomingValue({m[phi]}, onTrue.from),
                              incomingValue({m[phi]}, onFalse.from));
      editIncoming(m, phi, {onTrue.from, onFalse.from}, {value, currentLabel()});
    }
    if (--predecessorsOf(onTrue.to) == 1) dropPhis(blockOf(onTrue.to));
  }

  void dropPhis(Block& join) {
    const Ids phis = phisOf(m, join);
    for (const Id phi : phis) replacements_.add(phi, view::Phi{m[phi]}.value(0));
    join.insts.erase(join.insts.begin(), join.insts.begin() + std::ssize(phis));
  }

  void rename(Id label, Id gone) {
    renamePredecessors(m, blockOf(label),
                       [&](Id each) { return each == gone ? currentLabel() : each; });
  }

  // So that the current block can be an arm in its turn. False if that is still to be done.
  bool absorbSuccessor() {
    const Id label = successorOf(currentLabel());
    if (!label || predecessorsOf(label) != 1) return true;
    Block& next = blockOf(label);

    const Id end = next.terminator();
    bool isSmall = next.insts.size() <= kMaxInstructions && m.opOf(end) != Op::Switch;
    if (isSmall) forEachTarget(m[end], [&](Operand target) { isSmall &= canRename(target.id()); });
    if (!isSmall) return false;
    block().insts.pop_back();
    takeOver(label);
    append(end);
    forEachTarget(m[end], [&](Operand target) { rename(target.id(), label); });
    return true;
  }

  const Target& target_;
  Replacements& replacements_;
  ControlFlow& flow_;  // Of the graph as it was.
  const Cfg& cfg_;
  std::vector<size_t> predecessorCounts_;
};

}  // namespace

void ifConvert(Tuning& tuning, Function& function, ControlFlow& flow) {
  if (function.blocks.size() > 2) IfConverter(tuning, flow).run(function);
}

}  // namespace spirula::opt
