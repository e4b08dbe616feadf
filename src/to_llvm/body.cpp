// A function's blocks, phis, local variables and terminators.
#include <llvm/IR/CFG.h>

#include "analysis/cfg.h"
#include "to_llvm/translator.h"

namespace spirula::to_llvm {
namespace {

llvm::FastMathFlags flagsOf(FPFastMathMode mode) {
  if (hasBits(mode, FPFastMathMode::Fast)) return llvm::FastMathFlags::getFast();
  llvm::FastMathFlags flags;
  flags.setNoNaNs(hasBits(mode, FPFastMathMode::NotNaN));
  flags.setNoInfs(hasBits(mode, FPFastMathMode::NotInf));
  flags.setNoSignedZeros(hasBits(mode, FPFastMathMode::NSZ));
  flags.setAllowReciprocal(hasBits(mode, FPFastMathMode::AllowRecip));
  flags.setAllowContract(hasBits(mode, FPFastMathMode::AllowContract));
  flags.setAllowReassoc(hasBits(mode, FPFastMathMode::AllowReassoc));
  return flags;
}

// Those that become one instruction, whose flags then mean what the decorations do.
bool takesWrapFlags(Op op) {
  return op == Op::IAdd || op == Op::ISub || op == Op::IMul || op == Op::ShiftLeftLogical ||
         op == Op::SNegate;
}

class BodyTranslator {
 public:
  BodyTranslator(Translator& t, Lines& lines, llvm::Function& target)
      : t_(t), m_(t.m), b_(t.builder), lines_(lines), target_(target) {}

  void run(const Function& function) {
    for (const Block& block : function.blocks) {
      t_.bind(block.label, llvm::BasicBlock::Create(t_.context, nameOf(m_, block.label), &target_));
    }
    lines_.enter(function, target_);
    b_.SetInsertPoint(&target_.getEntryBlock());
    for (const Id variable : function.variables) translate(variable);
    for (const Block& block : function.blocks) {
      b_.SetInsertPoint(blockOf(block.label));
      for (const Id id : block.insts) translate(id);
      noteLoop(block);
    }
    for (const Block& block : function.blocks) fillPhis(block);
  }

 private:
  llvm::BasicBlock* blockOf(Id label) { return llvm::cast<llvm::BasicBlock>(t_.value(label)); }

  void translate(Id id) {
    const Inst& inst = m_[id];
    lines_.moveTo(inst.line);
    const llvm::Instruction* before =
        b_.GetInsertBlock()->empty() ? nullptr : &b_.GetInsertBlock()->back();
    llvm::Value* result = make(id, inst);
    if (!result) return;
    t_.bind(id, result);
    // The result may be an earlier value, such as a pointer that a bitcast leaves as it is.
    const bool isNew =
        !b_.GetInsertBlock()->empty() && result == &b_.GetInsertBlock()->back() && result != before;
    if (inst.annotations && isNew) annotate(inst, *llvm::cast<llvm::Instruction>(result));
  }

  llvm::Value* make(Id id, const Inst& inst) {
    switch (inst.op) {
    case Op::Phi: return b_.CreatePHI(t_.type(inst.type), view::Phi{inst}.count);
    case Op::Variable:
    case Op::UntypedVariableKHR: return makeVariable(id);
    case Op::Branch: return b_.CreateBr(blockOf(view::Branch{inst}.target));
    case Op::BranchConditional: return makeBranch({inst});
    case Op::Switch: return makeSwitch({inst});
    case Op::Return: return b_.CreateRetVoid();
    case Op::ReturnValue: return b_.CreateRet(t_.value(view::ReturnValue{inst}.value));
    case Op::Unreachable: return b_.CreateUnreachable();
    default:
      if (isTerminator(inst.op))
        fail(inst.loc, "Op{} has no form in LLVM IR", spec::nameOf(inst.op));
      return translateOperation(t_, inst);
    }
  }

  llvm::Value* makeVariable(Id id) {
    const Id data = dataTypeOf(m_, id);
    if (!data || !t_.type(data)->isSized())
      fail(m_[id].loc, "a local variable needs a type with a size");
    llvm::AllocaInst* variable = b_.CreateAlloca(t_.type(data), nullptr, nameOf(m_, id));
    variable->setAlignment(t_.alignmentOf(id).value_or(variable->getAlign()));
    if (const Id initializer = initializerOf(m_, id)) {
      b_.CreateAlignedStore(t_.value(initializer), variable, variable->getAlign());
    }
    return variable;
  }

  llvm::Value* makeBranch(view::BranchConditional branch) {
    llvm::MDNode* weights = nullptr;
    if (branch.weights.size() == 2) {
      weights = llvm::MDNode::get(
          t_.context, {llvm::MDString::get(t_.context, "branch_weights"),
                       number(branch.weights.front().word), number(branch.weights.back().word)});
    }
    return b_.CreateCondBr(t_.value(branch.condition), blockOf(branch.ifTrue),
                           blockOf(branch.ifFalse), weights);
  }

  llvm::Value* makeSwitch(view::Switch cases) {
    llvm::Value* selector = t_.value(cases.selector);
    const unsigned width = selector->getType()->getIntegerBitWidth();
    llvm::SwitchInst* made = b_.CreateSwitch(selector, blockOf(cases.otherwise), cases.caseCount);
    for (uint32_t index = 0; index < cases.caseCount; ++index) {
      made->addCase(b_.getIntN(width, cases.value(index) & lowBits(width)),
                    blockOf(cases.target(index)));
    }
    return made;
  }

  void annotate(const Inst& inst, llvm::Instruction& made) {
    for (Id each = inst.annotations; each; each = m_[each].annotations) {
      const Inst& annotation = m_[each];
      if (annotation.op == Op::Name && !made.getType()->isVoidTy())
        made.setName(view::Text{annotation}.text);
      if (annotation.op != Op::Decorate) continue;
      const view::AnyDecorate given{annotation};
      const Decoration decoration = given.decoration;
      if (decoration == Decoration::FPFastMathMode && llvm::isa<llvm::FPMathOperator>(made)) {
        made.setFastMathFlags(flagsOf(given.value<FPFastMathMode>()));
      } else if (decoration == Decoration::NoSignedWrap && takesWrapFlags(inst.op)) {
        made.setHasNoSignedWrap();
      } else if (decoration == Decoration::NoUnsignedWrap && takesWrapFlags(inst.op)) {
        made.setHasNoUnsignedWrap();
      }
    }
  }

  llvm::Metadata* number(uint32_t value) {
    return llvm::ConstantAsMetadata::get(b_.getInt32(value));
  }

  // From a loop control's mask and parameters. Null if it says nothing about unrolling.
  llvm::MDNode* loopMetadata(std::span<const Operand> control) {
    const auto mask = static_cast<LoopControl>(control[0].word);
    const auto text = [&](std::string_view name) { return llvm::MDString::get(t_.context, name); };
    llvm::SmallVector<llvm::Metadata*, 2> hint;
    if (hasBits(mask, LoopControl::DontUnroll)) {
      hint = {text("llvm.loop.unroll.disable")};
    } else if (hasBits(mask, LoopControl::PartialCount)) {
      constexpr LoopControl kEarlier = LoopControl::DependencyLength | LoopControl::MinIterations |
                                       LoopControl::MaxIterations | LoopControl::IterationMultiple |
                                       LoopControl::PeelCount;
      const int skipped = std::popcount(static_cast<uint32_t>(mask & kEarlier));
      if (control.size() <= size_t{1} + skipped) return nullptr;
      hint = {text("llvm.loop.unroll.count"), number(control[1 + skipped].word)};
    } else if (hasBits(mask, LoopControl::Unroll)) {
      hint = {text("llvm.loop.unroll.enable")};
    } else {
      return nullptr;
    }
    llvm::MDNode* loop =
        llvm::MDNode::getDistinct(t_.context, {nullptr, llvm::MDNode::get(t_.context, hint)});
    loop->replaceOperandWith(0, loop);
    return loop;
  }

  // SPIR-V has a loop's hints in its header, and LLVM on the branches back to that.
  void noteLoop(const Block& block) {
    const Id beforeLast = block.insts.size() > 1 ? block.insts[block.insts.size() - 2] : Id{};
    if (block.merge && m_.opOf(block.merge) == Op::LoopMerge) {
      loops_[block.label] = loopMetadata(view::MergeControl{m_[block.merge]}.operands);
    } else if (beforeLast && m_.opOf(beforeLast) == Op::LoopControlINTEL &&
               m_[beforeLast].size != 0) {
      loops_[block.label] = loopMetadata(m_[beforeLast].operands());
    }
    if (loops_.empty()) return;
    forEachTarget(m_[block.terminator()], [&](Operand label) {
      if (llvm::MDNode* loop = loops_.get(label.id())) {
        b_.GetInsertBlock()->back().setMetadata(llvm::LLVMContext::MD_loop, loop);
      }
    });
  }

  // LLVM wants a value for each edge, and SPIR-V gives one for each predecessor.
  void fillPhis(const Block& block) {
    llvm::BasicBlock* target = blockOf(block.label);
    if (!llvm::isa<llvm::PHINode>(target->front())) return;
    llvm::SmallDenseMap<llvm::BasicBlock*, unsigned, 8> edges;
    for (llvm::BasicBlock* predecessor : llvm::predecessors(target)) ++edges[predecessor];
    for (const Id id : block.insts) {
      const Inst& inst = m_[id];
      if (inst.op != Op::Phi) continue;
      auto* phi = llvm::cast<llvm::PHINode>(t_.value(id));
      const view::Phi pairs{inst};
      for (uint32_t index = 0; index < pairs.count; ++index) {
        llvm::BasicBlock* from = blockOf(pairs.predecessor(index));
        for (unsigned count = edges.lookup(from); count != 0; --count)
          phi->addIncoming(t_.value(pairs.value(index)), from);
      }
    }
  }

  Translator& t_;
  const Module& m_;
  llvm::IRBuilder<>& b_;
  Lines& lines_;
  llvm::Function& target_;
  IdHashMap<llvm::MDNode*> loops_;  // By header, for the headers so far.
};

}  // namespace

void translateBody(Translator& t, Lines& lines, const Function& function, llvm::Function& target) {
  BodyTranslator(t, lines, target).run(function);
}

}  // namespace spirula::to_llvm
