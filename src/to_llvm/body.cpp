// A function's blocks, phis, local variables and terminators.
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include <bit>

#include "analysis/cfg.h"
#include "ir/rewriter.h"
#include "to_llvm/debug_metadata.h"
#include "to_llvm/translator.h"

namespace spirula::to_llvm {
namespace {

uint8_t flagsOf(FPFastMathMode mode) {
  const bool isFast = hasBits(mode, FPFastMathMode::Fast);
  const auto flag = [&](FPFastMathMode bit, unsigned llvmFlag) {
    return isFast || hasBits(mode, bit) ? llvmFlag : 0;
  };
  return flag(FPFastMathMode::NotNaN, bitc::NoNaNs) | flag(FPFastMathMode::NotInf, bitc::NoInfs) |
         flag(FPFastMathMode::NSZ, bitc::NoSignedZeros) |
         flag(FPFastMathMode::AllowRecip, bitc::AllowReciprocal) |
         flag(FPFastMathMode::AllowContract, bitc::AllowContract) |
         flag(FPFastMathMode::AllowReassoc, bitc::AllowReassoc) |
         flag(FPFastMathMode::Fast, bitc::ApproxFunc);
}

// Those that become one instruction, whose flags then mean what the decorations do.
bool takesWrapFlags(Op op) {
  return op == Op::IAdd || op == Op::ISub || op == Op::IMul || op == Op::ShiftLeftLogical ||
         op == Op::SNegate;
}

class BodyTranslator {
 public:
  BodyTranslator(Translator& t, DebugMetadata& debug, const Function& function)
      : t_(t),
        m_(t.m),
        b_(t.builder),
        table_(t.out.metadata),
        debug_(debug),
        function_(function),
        blocks_(function.blocks.size()) {}

  void run() {
    for (uint32_t index = 0; index < function_.blocks.size(); ++index) {
      blocks_[function_.blocks[index].label] = index;
      b_.setBlockName(index, nameOf(m_, function_.blocks[index].label));
    }
    for (const Id variable : function_.variables) translate(variable);
    if (m_.mayHave(Op::CopyLogical)) allocateSlots();
    for (const Block& block : function_.blocks) {
      for (const Id id : block.insts) translate(id);
      noteLoop(block);
      ++block_;
    }
    for (const Phi& phi : phis_) fill(phi);
  }

 private:
  struct Phi {
    Id id;
    uint32_t instruction;
    uint32_t block;
  };

  void translate(Id id) {
    const Inst& inst = m_[id];
    if (inst.op != Op::Phi) debug_.bindVariables();
    debug_.moveTo(inst.line);
    const uint32_t before = b_.instructionCount();
    const Value result = make(id, inst);
    if (!result) return;
    t_.bind(id, result);
    // The result may be an earlier value, such as a pointer that a bitcast leaves as it is.
    const bool isNew = b_.instructionCount() != before && !isVariableOp(inst.op);
    if (inst.annotations && isNew && b_.isLastResult(result)) annotate(id, result);
  }

  Value make(Id id, const Inst& inst) {
    switch (inst.op) {
    case Op::Phi:
      phis_.push_back({id, b_.instructionCount(), block_});
      return b_.phi(t_.type(inst.type));
    case Op::Variable:
    case Op::UntypedVariableKHR: return makeVariable(id);
    case Op::CopyLogical: return copyLogical(id);
    case Op::Branch: b_.branch(blocks_.get(view::Branch{inst}.target)); break;
    case Op::BranchConditional: makeBranch({inst}); break;
    case Op::Switch: makeSwitch({inst}); break;
    case Op::Return: b_.leave(); break;
    case Op::ReturnValue: b_.leave(t_.value(view::ReturnValue{inst}.value)); break;
    case Op::Unreachable: b_.unreachable(); break;
    default:
      if (isTerminator(inst.op))
        fail(inst.loc, "Op{} has no form in LLVM IR", spec::nameOf(inst.op));
      return translateOperation(t_, inst);
    }
    return {};
  }

  Value allocate(Id id, Id type, uint64_t alignment) {
    if (!type || !t_.type(type)->isSized())
      fail(m_[id].loc, "a local variable needs a type with a size");
    return b_.allocate(t_.type(type), b_.word(1), alignment);
  }

  Value makeVariable(Id id) {
    const uint64_t alignment = t_.alignmentOf(id);
    const Value variable = allocate(id, dataTypeOf(m_, id), alignment);
    b_.setName(variable, nameOf(m_, id));
    if (const Id initializer = initializerOf(m_, id))
      b_.store(t_.value(initializer), variable, alignment);
    return variable;
  }

  // The two types of an OpCopyLogical have the same layout, so memory converts, whatever their
  // size.
  void allocateSlots() {
    forEachInst(m_, function_, [&](Id id, const Inst& inst) {
      if (inst.op == Op::CopyLogical) slots_[id] = allocate(id, inst.type, 0);
    });
  }

  Value copyLogical(Id id) {
    const Inst& inst = m_[id];
    const Value source = t_.value(view::Unary{inst}.value);
    const Type* type = t_.type(inst.type);
    if (source.type->size != type->size)
      fail(inst.loc, "OpCopyLogical between a packed and an unpacked struct is not supported");
    b_.store(source, slots_.get(id), type->alignment);
    return b_.load(type, slots_.get(id));
  }

  void makeBranch(view::BranchConditional branch) {
    const uint32_t ifTrue = blocks_.get(branch.ifTrue), ifFalse = blocks_.get(branch.ifFalse);
    b_.branchIf(t_.value(branch.condition), ifTrue, ifFalse);
    if (ifTrue == ifFalse) edges_[{block_, ifTrue}] = 2;
    if (branch.weights.size() != 2) return;
    b_.attach("prof",
              table_.tuple({table_.string("branch_weights"), t_.number(branch.weights.front().word),
                            t_.number(branch.weights.back().word)}));
  }

  void makeSwitch(view::Switch cases) {
    const auto countEdge = [&](Id label) {
      ++edges_[{block_, blocks_.get(label)}];
      return blocks_.get(label);
    };
    const Value selector = t_.value(cases.selector);
    llvm::SmallVector<bc::Field, 16> fields;
    for (uint32_t index = 0; index < cases.caseCount; ++index) {
      fields.push_back(t_.out.constants.number(selector.type, cases.value(index)));
      fields.push_back(countEdge(cases.target(index)));
    }
    b_.switchOn(selector, countEdge(cases.otherwise), fields);
  }

  void annotate(Id id, Value result) {
    const Inst& inst = m_[id];
    b_.setName(result, nameOf(m_, id));
    for (Id each = inst.annotations; each; each = m_[each].annotations) {
      if (m_.opOf(each) != Op::Decorate) continue;
      const view::AnyDecorate given{m_[each]};
      if (given.decoration == Decoration::FPFastMathMode) {
        b_.setFastMathFlags(flagsOf(given.value<FPFastMathMode>()));
      } else if (given.decoration == Decoration::NoSignedWrap && takesWrapFlags(inst.op)) {
        b_.addWrapFlag(bitc::OBO_NO_SIGNED_WRAP);
      } else if (given.decoration == Decoration::NoUnsignedWrap && takesWrapFlags(inst.op)) {
        b_.addWrapFlag(bitc::OBO_NO_UNSIGNED_WRAP);
      }
    }
  }

  // From a loop control's mask and parameters. None if it says nothing about unrolling.
  Metadata unrollingHint(std::span<const Operand> control) {
    const auto mask = static_cast<LoopControl>(control[0].word);
    if (hasBits(mask, LoopControl::DontUnroll))
      return table_.tuple({table_.string("llvm.loop.unroll.disable")});
    if (hasBits(mask, LoopControl::PartialCount)) {
      constexpr LoopControl kEarlier = LoopControl::DependencyLength | LoopControl::MinIterations |
                                       LoopControl::MaxIterations | LoopControl::IterationMultiple |
                                       LoopControl::PeelCount;
      const int skipped = std::popcount(static_cast<uint32_t>(mask & kEarlier));
      if (control.size() <= size_t{1} + skipped) return {};
      return table_.tuple(
          {table_.string("llvm.loop.unroll.count"), t_.number(control[1 + skipped].word)});
    }
    if (!hasBits(mask, LoopControl::Unroll)) return {};
    return table_.tuple({table_.string("llvm.loop.unroll.enable")});
  }

  void addLoop(Id header, std::span<const Operand> control) {
    const Metadata hint = unrollingHint(control);
    if (!hint) return;
    const Metadata loop = table_.reserve();
    loops_[header] = table_.define(loop, bitc::METADATA_DISTINCT_NODE, {loop, hint});
  }

  // SPIR-V has a loop's hints in its header, and LLVM on the branches back to that.
  void noteLoop(const Block& block) {
    const Id beforeLast = block.insts.size() > 1 ? block.insts[block.insts.size() - 2] : Id{};
    if (block.merge && m_.opOf(block.merge) == Op::LoopMerge) {
      addLoop(block.label, view::MergeControl{m_[block.merge]}.operands);
    } else if (beforeLast && m_.opOf(beforeLast) == Op::LoopControlINTEL &&
               m_[beforeLast].size != 0) {
      addLoop(block.label, m_[beforeLast].operands());
    }
    if (loops_.empty()) return;
    forEachTarget(m_[block.terminator()], [&](Operand label) {
      if (const Metadata loop = loops_.get(label.id())) b_.attach("llvm.loop", loop);
    });
  }

  // LLVM wants a value for each edge, and SPIR-V gives one for each predecessor.
  void fill(const Phi& phi) {
    const view::Phi pairs{m_[phi.id]};
    llvm::SmallVector<bc::Field, 16> fields;
    for (uint32_t index = 0; index < pairs.count; ++index) {
      const uint32_t from = blocks_.get(pairs.predecessor(index));
      const Value value = t_.value(pairs.value(index));
      for (unsigned count = std::max(edges_.lookup({from, phi.block}), 1U); count != 0; --count)
        fields.append({value, from});
    }
    b_.setIncoming(phi.instruction, t_.type(m_.typeOf(phi.id)), fields);
  }

  Translator& t_;
  const Module& m_;
  bc::Builder& b_;
  bc::MetadataTable& table_;
  DebugMetadata& debug_;
  const Function& function_;
  IdHashMap<uint32_t> blocks_;
  uint32_t block_ = 0;
  std::vector<Phi> phis_;
  llvm::DenseMap<std::pair<uint32_t, uint32_t>, unsigned> edges_;  // Where there may be several.
  IdHashMap<Value> slots_;
  IdHashMap<Metadata> loops_;  // By header, for the headers so far.
};

}  // namespace

void translateBody(Translator& t, DebugMetadata& debug, const Function& function,
                   bc::Global& target) {
  t.builder.enter(target, function.blocks.size());
  for (uint32_t index = 0; index < function.params.size(); ++index)
    t.bind(function.params[index], target.parameter(index));
  debug.enter(function, target);
  BodyTranslator(t, debug, function).run();
}

}  // namespace spirula::to_llvm
