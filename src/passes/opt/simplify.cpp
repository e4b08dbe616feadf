#include "passes/opt/simplify.h"

#include <algorithm>
#include <memory>

#include "analysis/effects.h"
#include "analysis/integer_facts.h"
#include "analysis/memory_effects.h"
#include "ir/views.h"
#include "passes/legalize/wide_indices.h"
#include "passes/opt/branches.h"

namespace spirula::opt {
namespace {

// One rule may make an instruction that the next takes up. This bounds the stack.
constexpr unsigned kMaxEmitDepth = 8;
// The one state of the memory that nothing writes.
constexpr uint32_t kFixedMemory = ~0U;
// Of an optimised function, one part in so many may be new before it is simplified again.
constexpr uint32_t kShareThatMayBeNew = 16;

void skipNegation(const Module& m, Inst& inst) {
  const view::BranchConditional branch{inst};
  if (m.opOf(branch.condition) != Op::LogicalNot) return;
  inst.set(branch.kCondition, view::Unary{m[branch.condition]}.value);
  inst.set(branch.kIfTrue, branch.ifFalse);
  inst.set(branch.kIfFalse, branch.ifTrue);
  std::ranges::reverse(inst.operands(inst.size - branch.weights.size()));
}

// With arithmetic on every type.
FoldOptions foldOptionsFor(const Module& m, const PassContext& context) {
  return {.roundsToNearest = roundsToNearest(m),
          .spreadsUndefined = !context.target.isShader,
          .prefersNarrowIndices = context.target.isShader};
}

// Whether the function is still much as an optimising compiler left it. What is new in it bounds
// what folding could gain.
bool isOptimized(const Function& function, size_t alsoNew = 0) {
  if (function.optimizedSize == 0) return false;
  return sizeOf(function) + alsoNew <=
         function.optimizedSize + function.optimizedSize / kShareThatMayBeNew;
}

// LLVM builds a vector lane by lane, where SPIR-V has one instruction.
bool isOptimizedForOpenCl(const Module& m, const Function& function) {
  if (!isOptimized(function)) return false;
  if (!m.mayHave(Op::CompositeInsert)) return true;
  size_t insertions = 0;
  forEachInst(function, [&](Id id) { insertions += m.opOf(id) == Op::CompositeInsert ? 1 : 0; });
  return isOptimized(function, insertions);
}

// What a shader needs folded even in optimised code: the two shifts that are LLVM's way to extend a
// 32-bit index, and tests of what has turned out to be constant, which may guard code that the
// target cannot run.
bool needsFoldingInShader(const Module& m, Id id) {
  const Op op = m.opOf(id);
  if (op == Op::ShiftRightArithmetic) return bitWidth(m, m.typeOf(id)) == 64;
  const bool isTest = isIntegerComparison(op) || op == Op::BranchConditional || op == Op::Switch;
  return isTest && isFixedConstant(m, view::Unary{m[id]}.value);
}

bool needsFoldingInShader(const Module& m, const Function& function) {
  return std::ranges::any_of(function.blocks, [&](const Block& block) {
    return std::ranges::any_of(block.insts, [&](Id id) { return needsFoldingInShader(m, id); });
  });
}

}  // namespace

void Simplifier::run(Function& function) {
  const Cfg cfg(m_, function);
  const Dominators dominators(cfg);
  foldedBranch_ = false;
  hasMerges_ =
      (m_.mayHave(Op::SelectionMerge) || m_.mayHave(Op::LoopMerge)) &&
      std::ranges::any_of(function.blocks, [](const Block& block) { return bool(block.merge); });
  function_ = &function;
  cfg_ = &cfg;
  dominators_ = &dominators;

  states_.assign(cfg.size(), {});
  phis_.clear();
  lastRank_ = 0;
  for (const Id param : function.params) giveRank(param);
  for (const Id variable : function.variables) giveRank(variable);

  for (const BlockIndex index : dominators.preorder()) {
    block_ = index;
    states_[index].isDead = !enterBlock();
    if (!states_[index].isDead) simplifyBlock();
  }
  for (const Id phi : phis_) resolveOperands(m_[phi]);
  cfg_ = nullptr;
  dominators_ = nullptr;

  if (foldedBranch_) {
    removeUnreachable(m_, function);
    joinBlocks(m_, function, Cfg(m_, function), labels_);
  } else {
    joinBlocks(m_, function, cfg, labels_);
  }
}

// Returns the rank of the newest.
[[gnu::always_inline]] inline Simplifier::Rank Simplifier::resolveOperands(Inst& inst) {
  Rank newest = 0;
  m_.forEachIdOrNone(inst, [&](Id operand) __attribute__((always_inline)) {
    newest = std::max(newest, notes_.get(operand));
  });
  if ((newest & kReplaced) == 0) [[likely]]
    return newest;
  newest = 0;
  m_.forEachIdOperand(inst, [&](Operand& operand) __attribute__((always_inline)) {
    uint32_t note = notes_.get(operand.id());
    for (; (note & kReplaced) != 0; note = notes_.get(operand.id())) operand = note & ~kReplaced;
    newest = std::max(newest, note);
  });
  return newest;
}

// An edge into the current block counts as live until the walk has seen otherwise.
bool Simplifier::isLiveEdge(BlockIndex from) const {
  const BlockState& state = states_[from];
  return !state.isDead &&
         (!state.onlyTarget || state.onlyTarget == function_->blocks[block_].label);
}

// Says whether the block can be reached.
bool Simplifier::enterBlock() {
  const auto sources = cfg_->predecessors(block_);
  memory_ = sources.size() == 1 ? states_[sources[0]].memoryAtEnd : ++lastMemory_;
  const BlockIndex parent = dominators_->parent(block_);
  if (parent != kNoBlock && states_[parent].isDead) return false;
  values_.truncate(parent == kNoBlock ? 0 : states_[parent].valuesAtEnd);
  return !foldedBranch_ || std::ranges::any_of(sources, [&](BlockIndex source) {
    return isLiveEdge(source) && !dominators_->dominates(block_, source);
  });
}

void Simplifier::simplifyBlock() {
  Block& block = function_->blocks[block_];
  // Up to `copied`, what stays is in `kept_`. Most blocks do not change, and are never copied.
  kept_.clear();
  const Id* copied = block.insts.data();
  for (const Id& id : block.insts) {
    Inst& inst = m_[id];
    current_ = &inst;
    const Id value = simplify(id, inst);
    notes_[id] = value == id ? ++lastRank_ : kReplaced | value.raw;
    if (value == id && emitted_.empty()) continue;
    kept_.insert(kept_.end(), copied, &id);
    kept_.insert(kept_.end(), emitted_.begin(), emitted_.end());
    emitted_.clear();
    copied = value == id ? &id : &id + 1;
  }
  if (copied != block.insts.data() || !kept_.empty()) {
    kept_.insert(kept_.end(), copied, std::to_address(block.insts.cend()));
    block.insts = kept_;
  }
  states_[block_].memoryAtEnd = memory_;
  states_[block_].valuesAtEnd = values_.size();
  simplifyBranch(block);
}

[[gnu::always_inline]] inline Id Simplifier::simplify(Id id, Inst& inst) {
  const Rank newest = resolveOperands(inst);
  if (inst.op == Op::Phi) return simplifyPhi(id);
  if (inst.op == Op::Load || inst.op == Op::Store) return simplifyAccess(id, inst);
  switch (effectOf(m_, inst)) {
  case Effect::Pure:
    if (!folder_.canCompute(inst.type)) return id;
    if (emitDepth_ < kMaxEmitDepth) {
      if (const Id folded = folder_.fold(inst, newest == 0)) return folded;
    }
    return values_.number(id, newest);
  case Effect::SideEffects:
  case Effect::Convergent: memory_ = ++lastMemory_; return id;
  default: return id;
  }
}

Id Simplifier::simplifyPhi(Id id) {
  const view::Phi phi{m_[id]};
  Id only;
  Id undefined;
  bool isChoice = false;
  // With its first entry gone, a loop may be entered only from a block that the walk meets later.
  bool isKnown = !foldedBranch_;
  for (uint32_t index = 0; index < phi.count && !isChoice; ++index) {
    const Id value = phi.value(index);
    if (value == id) continue;
    if (foldedBranch_) {
      const BlockIndex source = cfg_->indexOf(phi.predecessor(index));
      if (!isLiveEdge(source)) continue;
      isKnown |= dominators_->preorderOf(source) < dominators_->preorderOf(block_);
    }
    if (m_.opOf(value) == Op::Undef) {
      undefined = value;
    } else {
      isChoice = only && only != value;
      only = value;
    }
  }
  // An instruction need not dominate the edges along which the phi is undefined.
  isChoice |= !isKnown || (only && undefined && !isConstantOp(m_.opOf(only)));
  if (!isChoice && (only || undefined) && !hasBindingDecoration(m_, m_[id]))
    return only ? only : undefined;
  phis_.push_back(id);
  return id;
}

Id Simplifier::simplifyAccess(Id id, const Inst& inst) {
  const bool isPlain = isPlainAccess(inst);
  const bool isStore = inst.op == Op::Store;
  if (isStore || !isPlain) memory_ = ++lastMemory_;
  const Id type = accessedType(m_, inst);
  if (!sharesLoads_ || !isPlain || !folder_.canCompute(type)) return id;
  const Id pointer = view::Access{inst}.pointer;
  if (!isStore && isUntypedPointer(m_, m_.typeOf(pointer))) {
    if (const Id constant = folder_.foldLoad(inst)) return constant;
  }
  const bool isInvariant = !isStore && pointsToInvariant(m_, pointer);
  const Id value =
      values_.numberAccess(id, notes_.get(pointer), isInvariant ? kFixedMemory : memory_);
  return isStore ? id : value;
}

Id Simplifier::emit(Op op, Id type, Operands operands) {
  const Id id = m_.create(op, type, operands, current_->loc);
  m_[id].line = current_->line;
  ++emitDepth_;
  const Id value = simplify(id, m_[id]);
  --emitDepth_;
  if (value != id) return value;
  giveRank(id);
  return emitted_.emplace_back(id);
}

Id Simplifier::knownTarget(const Inst& terminator) const {
  const auto successors = cfg_->successors(block_);
  if (successors.size() == 1) return function_->blocks[successors[0]].label;
  if (terminator.op == Op::BranchConditional) {
    const view::BranchConditional branch{terminator};
    const auto bits = constantBits(m_, branch.condition);
    return !bits ? Id{} : *bits != 0 ? branch.ifTrue : branch.ifFalse;
  }
  const view::Switch cases{terminator};
  const auto bits = constantBits(m_, cases.selector);
  if (!bits) return {};
  const uint64_t mask = lowBits(bitWidth(m_, m_.typeOf(cases.selector)));
  for (uint32_t index = 0; index < cases.caseCount; ++index) {
    if ((cases.value(index) & mask) == *bits) return cases.target(index);
  }
  return cases.otherwise;
}

void Simplifier::simplifyBranch(Block& block) {
  const Id id = block.terminator();
  Inst& terminator = m_[id];
  if (terminator.op != Op::BranchConditional && terminator.op != Op::Switch) return;
  if (terminator.op == Op::BranchConditional) skipNegation(m_, terminator);
  // A loop must keep its back edge, and a conditional break may be what needs a merge.
  if (hasMerges_ && (!block.merge || m_.opOf(block.merge) != Op::SelectionMerge)) return;
  const Id target = knownTarget(terminator);
  if (!target) return;
  if (hasMerges_ &&
      (terminator.op == Op::Switch || hasConditionalJumpTo(view::Merge{m_[block.merge]}.merge))) {
    if (terminator.op != Op::Switch) return;
    m_.define(id, Op::Switch, {}, {view::Switch{terminator}.selector, target});
  } else {
    m_.define(id, Op::Branch, {}, {target});
    block.merge = {};
  }
  states_[block_].onlyTarget = target;
  foldedBranch_ = true;
}

// From a block other than the current one.
bool Simplifier::hasConditionalJumpTo(Id label) const {
  return std::ranges::any_of(cfg_->predecessors(cfg_->indexOf(label)), [&](BlockIndex source) {
    return source != block_ && cfg_->successors(source).size() > 1;
  });
}

void Cleanup::run(Function& function) {
  if (!simplifier_) {
    const auto allows = [&](Capability each) { return context_.target.allows(each); };
    const FoldOptions options = foldOptionsFor(m_, context_);
    simplifier_.emplace(m_, stage_ == Stage::Legal ? withLegalTypes(options, allows) : options,
                        true);
    if (stage_ == Stage::PreLegal) promoter_.emplace(m_, context_.target.isShader);
  }
  simplifier_->run(function);
  deadCode_.run(function);
  if (promoter_ && promoter_->run(function, deadCode_)) deadCode_.run(function);
}

void simplify(Module& m, const PassContext& context) {
  // Folding also spares a shader the emulation of integers, unless only its indices are wide.
  const bool takesAll = context.target.isShader && !legalize::hasWideIndex(m);
  Cleanup cleanup(m, context, Cleanup::Stage::PreLegal);
  for (Function& function : m.functions) {
    if (function.blocks.empty() || (!takesAll && function.variables.empty())) continue;
    if (!isOptimized(function) || (context.target.isShader && needsFoldingInShader(m, function))) {
      cleanup.run(function);
    } else if (takesAll) {
      cleanup.dropDeadCode(function);
    }
  }
  if (context.target.isShader) removeUncalledFunctions(m);
  if (takesAll) cleanup.removeGlobals();
}

void simplifyLegal(Module& m, const PassContext& context) {
  Cleanup cleanup(m, context, Cleanup::Stage::Legal);
  for (Function& function : m.functions) {
    if (function.blocks.empty()) continue;
    // A shader's later passes need equal access chains to be one.
    if (context.target.isShader || !isOptimizedForOpenCl(m, function)) {
      cleanup.run(function);
    } else {
      cleanup.dropDeadCode(function);
    }
  }
  cleanup.removeGlobals();
}

}  // namespace spirula::opt
