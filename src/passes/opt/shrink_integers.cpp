// A walk from the end of a function finds which values are read whole, and chooses a form for each
// instruction. A walk from the start then changes the instructions in place. Where one that stays
// wide meets one that does not, a cast follows the definition.
#include "passes/opt/shrink_integers.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "analysis/effects.h"
#include "analysis/integer_flow.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/memory/addresses.h"
#include "passes/legalize/memory/pointer_trace.h"
#include "passes/legalize/wide_indices.h"
#include "passes/opt/shrink_plans.h"

namespace spirula::opt {
namespace {

using shrink::Form;
using shrink::Plan;

// Whether an operand can be a wide integer only if the result is.
bool readsOnlyItsOwnType(Op op) {
  return (op >= Op::SNegate && op <= Op::FMod) || (op >= Op::FOrdEqual && op <= Op::Not) ||
         op == Op::Phi || op == Op::Select || op == Op::Load || op == Op::Branch ||
         op == Op::BranchConditional;
}

bool isExtreme(IntegerOp op) { return op >= IntegerOp::MinUnsigned; }

// The comparison that holds where a minimum or maximum is its left operand.
Op comparisonFor(IntegerOp extreme) {
  switch (extreme) {
  case IntegerOp::MinUnsigned: return Op::ULessThan;
  case IntegerOp::MinSigned: return Op::SLessThan;
  case IntegerOp::MaxUnsigned: return Op::UGreaterThan;
  default: return Op::SGreaterThan;
  }
}

// Whether more of a pointer can show than the memory that it reaches.
bool showsAddresses(const Module& m, const Inst& inst) {
  switch (inst.op) {
  case Op::PtrEqual:
  case Op::PtrNotEqual:
  case Op::PtrDiff:
  case Op::ConvertPtrToU: return true;
  case Op::Bitcast:
    return !isPointer(m, inst.type) && isPointer(m, m.typeOf(view::Unary{inst}.value));
  case Op::FunctionCall:
    return std::ranges::any_of(view::Call{inst}.arguments,
                               [&](Operand each) { return isPointer(m, m.typeOf(each.id())); });
  case Op::Store: {
    const Id type = m.typeOf(view::Store{inst}.value);
    return holdsPointer(m, type);
  }
  default: return false;
  }
}

class Shrinker : Builder {
 public:
  Shrinker(Module& module, IdSet wideTypes)
      : Builder(module),
        wideTypes_(std::move(wideTypes)),
        word_(intType(module, 32)),
        plans_(module.bound()),
        hasIndices_(legalize::hasWideIndex(module)) {}

  void run(Function& function) {
    enter(function);
    isAnalyzed_ = hasWork_ = false;
    showsAddresses_.reset();
    plans_.clear();
    choose();
    if (hasWork_) rewrite();
  }

 private:
  bool isWide(Id type) const { return wideTypes_.contains(type); }
  bool isWideValue(Id value) const { return isWide(m.typeOf(value)); }
  Id narrowed(Id type) { return isVector(m, type) ? withScalar(m, type, word_) : word_; }

  // Many functions can do without.
  const FunctionIntegerFacts& facts() {
    if (!facts_) facts_.emplace(m, LaunchSize::Below32Bits);
    if (!std::exchange(isAnalyzed_, true)) facts_->analyze(function());
    return *facts_;
  }

  // Choosing.

  void choose() {
    for (const Block& block : std::views::reverse(function().blocks)) {
      for (const Id id : std::views::reverse(block.insts)) {
        Inst& inst = m[id];
        if (isWide(inst.type)) {
          chooseForDefinition(id, inst);
        } else if (!readsOnlyItsOwnType(inst.op)) {
          setForm(id, inst, formOfUse(id, inst));
        }
      }
    }
    // Only over a back edge can a value turn out to be needed whole after it was seen.
    while (!demanded_.empty()) {
      const Id id = demanded_.back();
      demanded_.pop_back();
      if (canExtend(id)) continue;
      plans_[id].form = Form::Whole;
      demandOperands(m[id]);
    }
  }

  void chooseForDefinition(Id id, const Inst& inst) {
    hasWork_ = true;
    const Form form = formOfDefinition(id, inst);
    Plan& plan = plans_[id];
    plan.form = form;
    if (plan.needsWhole && !canExtend(id)) plan.form = Form::Whole;
    setForm(id, inst, plan.form);
  }

  void setForm(Id id, const Inst& inst, Form form) {
    if (form == Form::Whole) return demandOperands(inst);
    hasWork_ = true;
    plans_[id].form = form;
    if (form == Form::Extension) return;
    m.forEachId(inst, [&](Id operand) {
      if (isWideValue(operand)) plans_[operand].needsLow = true;
    });
  }

  void demandOperands(const Inst& inst) {
    m.forEachId(inst, [&](Id operand) {
      if (!isWideValue(operand)) return;
      Plan& plan = plans_[operand];
      if (plan.form != Form::Whole && !plan.needsWhole) demanded_.push_back(operand);
      plan.needsWhole = true;
    });
  }

  // Whether the whole value can be had from its narrow form. If so, this notes how.
  bool canExtend(Id id) {
    Plan& plan = plans_[id];
    if (plan.form == Form::Whole) return false;
    if (plan.form == Form::Extension) return true;
    const IntegerFacts result = facts().of(id);
    plan.isSigned = result.low < 0;
    plan.overflowsWord = !result.fits32();
    return result.fits32() || (plan.form == Form::Mixed && m.opOf(id) == Op::SDiv);
  }

  Form formOfDefinition(Id id, const Inst& inst) {
    if (inst.annotations && hasBindingDecoration(m, inst)) return Form::Whole;
    switch (inst.op) {
    case Op::Phi:
    case Op::CompositeConstruct:
    case Op::ReadBuiltIn: return Form::Low;
    case Op::UConvert:
    case Op::SConvert:
      return bitWidth(m, m.typeOf(view::Unary{inst}.value)) <= 32 ? Form::Extension : Form::Whole;
    default: break;
    }
    const IntegerOperation operation = decodeIntegerOperation(m, inst);
    if (operation.op == IntegerOp::Other) return Form::Whole;
    // The low half of these results depends on the low halves of the operands alone.
    if (operation.op < IntegerOp::ShiftLeft) return Form::Low;
    if (operation.op == IntegerOp::ShiftLeft && splatBits(m, operation.right).value_or(32) < 32) {
      return Form::Low;
    }
    return formByRanges(id, operation.op);
  }

  Form formByRanges(Id id, IntegerOp op) {
    const auto [left, right] = facts().ofOperands(id);
    const bool areSigned = left.fitsSigned32() && right.fitsSigned32();
    using enum IntegerOp;
    switch (op) {
    case ShiftLeft: return right.isWithin(0, 31) ? Form::Low : Form::Whole;
    case ShiftRightUnsigned:
    case ShiftRightSigned:
      if (!right.isWithin(0, 31)) return Form::Whole;
      if (left.fitsUnsigned32()) return Form::Unsigned;
      return op == ShiftRightSigned && left.fitsSigned32() ? Form::Low : Form::Whole;
    case DivideUnsigned:
    case RemainderUnsigned:
      if (left.low < 0) return Form::Whole;
      break;
    case DivideSigned:
    case RemainderSigned: {
      const bool mayOverflow = left.low == INT32_MIN && right.low < 0 && right.high >= -1;
      if (areSigned && !mayOverflow && (left.low < 0 || right.low < 0)) return Form::Low;
      break;
    }
    // A sign extension keeps both orders.
    default:
      if (areSigned) return Form::Low;
    }
    if (left.fitsUnsigned32() && right.fitsUnsigned32()) return Form::Unsigned;
    if (!left.fits32() || !right.fits32()) return Form::Whole;
    plans_[id].isLeftSigned = left.low < 0;
    plans_[id].isRightSigned = right.low < 0;
    return Form::Mixed;
  }

  Form formOfUse(Id id, Inst& inst) {
    const auto lowIf = [](bool suffices) { return suffices ? Form::Low : Form::Whole; };
    switch (inst.op) {
    case Op::UConvert:
    case Op::SConvert: {
      const bool truncates = isWideValue(view::Unary{inst}.value) && bitWidth(m, inst.type) <= 32;
      return truncates && !hasBindingDecoration(m, inst) ? Form::Truncation : Form::Whole;
    }
    case Op::PtrOffset: return lowIf(needsOnlyLowIndex(inst));
    case Op::VectorExtractDynamic:
      return lowIf(isWideValue(view::VectorExtractDynamic{inst}.index));
    case Op::VectorInsertDynamic: return lowIf(isWideValue(view::VectorInsertDynamic{inst}.index));
    case Op::Switch: return lowIf(casesFit(view::Switch{inst}));
    case Op::ConvertUToF:
    case Op::ConvertSToF: {
      if (!isWideValue(view::Unary{inst}.value)) return Form::Whole;
      const IntegerFacts source = facts().of(view::Unary{inst}.value);
      if (inst.op == Op::ConvertSToF && source.fitsSigned32()) return Form::Low;
      return source.fitsUnsigned32() ? Form::Unsigned : Form::Whole;
    }
    default:
      if (!isIntegerComparison(inst.op) || !isWideValue(view::Binary{inst}.left))
        return Form::Whole;
      return formByRanges(id, IntegerOp::Other);
    }
  }

  // A shader's offsets have 32 bits. The upper ones of an index count only for a pointer that has
  // left its object and is compared, and for a device address.
  bool needsOnlyLowIndex(Inst& inst) {
    const view::PtrOffset offset{inst};
    if (!isWideValue(offset.index) || isFixedConstant(m, offset.index)) return false;
    const Inst& index = m[offset.index];
    if (index.op == Op::SConvert && bitWidth(m, m.typeOf(view::Unary{index}.value)) <= 32 &&
        !index.annotations)
      return true;
    const bool mayCountWhole =
        (!offset.inBounds && functionShowsAddresses()) || mayBeDeviceAddress(inst.type);
    if (mayCountWhole && !facts().of(offset.index).fitsSigned32()) return false;
    // A count of bytes that is a shifted value says more as that value with a stride, which is the
    // same only as long as the shift has 64 bits.
    if (offset.stride == 1 && index.op == Op::ShiftLeftLogical) {
      const view::Binary shift{index};
      const uint64_t amount = constantBits(m, shift.right).value_or(64);
      if (amount < 16 && (offset.inBounds || !functionShowsAddresses())) {
        inst.set(view::PtrOffset::kIndex, shift.left);
        inst.set(view::PtrOffset::kStride, 1U << amount);
      }
    }
    return true;
  }

  bool mayBeDeviceAddress(Id pointer) const {
    return legalize::usesAddresses(m, function().id) &&
           legalize::canPointTo(storageOf(m, pointer), StorageClass::PhysicalStorageBuffer);
  }

  bool functionShowsAddresses() {
    if (!showsAddresses_) {
      bool shows = false;
      forEachInst(m, function(), [&](Id, const Inst& inst) { shows |= showsAddresses(m, inst); });
      showsAddresses_ = shows;
    }
    return *showsAddresses_;
  }

  bool casesFit(const view::Switch& choice) {
    if (!isWideValue(choice.selector)) return false;
    IntegerFacts all = facts().of(choice.selector);
    for (uint32_t i = 0; i < choice.caseCount; ++i) {
      all = factsOfResult(IntegerOp::Either, 64, all, IntegerFacts::exactly(choice.value(i), 64));
    }
    return all.fits32();
  }

  // Rewriting.

  void rewrite() {
    phis_.clear();
    for (size_t index = 0; index < function().blocks.size(); ++index) {
      resumeBlock(index);
      pending_.assign(block().insts.begin(), block().insts.end());
      const auto firstOther =
          std::ranges::find_if(pending_, [&](Id id) { return m.opOf(id) != Op::Phi; });
      block().insts.resize(static_cast<size_t>(firstOther - pending_.begin()));
      phis_.insert(phis_.end(), pending_.begin(), firstOther);
      for (const Id id : std::span(pending_.begin(), firstOther)) finishResult(id);
      for (const Id id : std::span(firstOther, pending_.end())) {
        if (plans_.find(id)) {
          rewriteInstruction(id);
        } else if (Inst& inst = m[append(id)]; plans_.hasOperandOf(m, inst)) {
          patchOperands(inst, Form::Whole);
        }
      }
    }
    for (const Id phi : phis_) {
      const Plan* plan = plans_.find(phi);
      patchOperands(m[phi], plan ? plan->form : Form::Whole);
    }
    std::vector<Id>& entry = function().blocks[0].insts;
    entry.insert(entry.begin(), prologue_.begin(), prologue_.end());
    prologue_.clear();
  }

  void standAt(Id id) {
    loc = m[id].loc;
    line = m[id].line;
  }

  void patchOperands(Inst& inst, Form form) {
    const bool takesLow = form != Form::Whole && form != Form::Extension;
    m.forEachIdOperand(inst, [&](Operand& operand) {
      const Plan* plan = plans_.find(operand.id());
      if (plan == nullptr) return;
      if (takesLow && plan->low) {
        operand = plan->low;
      } else if (plan->whole) {
        operand = plan->whole;
      } else if (takesLow && isWideValue(operand.id())) {
        operand = lowOfOutsider(operand.id());
      }
    });
  }

  // For a constant or a parameter.
  Id lowOfOutsider(Id value) {
    const Inst& inst = m[value];
    const Id type = narrowed(inst.type);
    Id low;
    if (inst.op == Op::Undef) {
      low = undefValue(m, type);
    } else if (const std::optional<uint64_t> bits = splatBits(m, value)) {
      low = bitsConstant(m, type, *bits);
    } else if (inst.op == Op::ConstantComposite) {
      std::vector<Id> lanes;
      for (const Operand lane : inst.operands()) lanes.push_back(lowOfOutsider(lane.id()));
      low = compositeConstant(m, type, lanes);
    } else {
      low = prologue_.emplace_back(m.create(Op::UConvert, type, {value}, m[function().id].loc));
    }
    return plans_[value].low = low;
  }

  void rewriteInstruction(Id id) {
    Inst& inst = m[id];
    const Form form = plans_[id].form;
    patchOperands(inst, form);
    switch (form) {
    case Form::Whole:
      if (hasIndices_ && inst.op == Op::ExtInst && isWide(inst.type)) spellOutExtreme(id);
      break;
    case Form::Low:
      if (inst.op == Op::Switch) truncateCases(inst);
      break;
    case Form::Unsigned: makeUnsigned(id); break;
    case Form::Mixed: return rewriteMixed(id);
    case Form::Extension: return rewriteExtension(id);
    case Form::Truncation:
      if (m.typeOf(view::Unary{inst}.value) != inst.type) break;
      plans_[id].whole = view::Unary{inst}.value;
      return;
    }
    append(id);
    finishResult(id);
  }

  // Gives a wide result its type, and the cast that its other users need.
  void finishResult(Id id) {
    Inst& inst = m[id];
    if (!isWide(inst.type)) return;
    const Plan plan = plans_[id];
    standAt(id);
    if (plan.form == Form::Whole) {
      if (!plan.needsLow) return;
      const Id low = emit(Op::UConvert, narrowed(inst.type), {id});
      plans_[id].low = low;
      return;
    }
    const Id type = std::exchange(inst.type, narrowed(inst.type));
    if (inst.annotations) {
      removeDecoration(m, id, Decoration::NoSignedWrap);
      removeDecoration(m, id, Decoration::NoUnsignedWrap);
    }
    setLow(id, id, type);
  }

  void setLow(Id id, Id low, Id wideType) {
    const Plan plan = plans_[id];
    const Sign sign = plan.isSigned ? Sign::Signed : Sign::Unsigned;
    const Id whole = plan.needsWhole ? intCast(low, wideType, sign) : Id{};
    plans_[id].low = low;
    plans_[id].whole = whole;
  }

  void rewriteExtension(Id id) {
    const Inst& inst = m[id];
    if (plans_[id].needsWhole) append(id);
    if (!plans_[id].needsLow) return;
    standAt(id);
    const Sign sign = inst.op == Op::SConvert ? Sign::Signed : Sign::Unsigned;
    const Id low = intCast(view::Unary{inst}.value, narrowed(inst.type), sign);
    plans_[id].low = low;
  }

  static void truncateCases(Inst& choice) {
    for (size_t at = view::Switch::kCases; at < choice.size; at += 3) choice.set(at + 1, 0U);
  }

  void makeUnsigned(Id id) {
    Inst& inst = m[id];
    if (inst.op == Op::ExtInst) {
      const IntegerOp op = decodeIntegerOperation(m, inst).op;
      const bool isMin = op == IntegerOp::MinSigned || op == IntegerOp::MinUnsigned;
      inst.set(view::ExtInst::kNumber, view::ExtInst{inst}.set == m.glslImport()
                                           ? Operand(isMin ? GlslOp::UMin : GlslOp::UMax)
                                           : Operand(isMin ? ClOp::u_min : ClOp::u_max));
      return;
    }
    const Op twin = inst.op == Op::SDiv                   ? Op::UDiv
                    : inst.op == Op::SRem                 ? Op::UMod
                    : inst.op == Op::ShiftRightArithmetic ? Op::ShiftRightLogical
                    : inst.op == Op::ConvertSToF          ? Op::ConvertUToF
                                                          : unsignedComparison(inst.op);
    if (twin == inst.op) return;
    const std::vector<Operand> operands(inst.operands().begin(), inst.operands().end());
    m.define(id, twin, inst.type, operands);
  }

  // As a comparison and a choice, it can be done in two words (see wide_indices.h).
  void spellOutExtreme(Id id) {
    const auto [op, left, right] = decodeIntegerOperation(m, m[id]);
    if (!isExtreme(op)) return;
    standAt(id);
    m.define(id, Op::Select, m.typeOf(id), {compare(comparisonFor(op), left, right), left, right});
  }

  // One operand has 32 bits and a sign, and the other 32 bits without. A negative one decides.
  Id compareMixed(Op op, Id left, Id right, bool isLeftSigned) {
    const Op asSeen = isLeftSigned ? op : mirroredComparison(op);
    const bool holdsIfNegative = asSeen == Op::INotEqual || asSeen == Op::SLessThan ||
                                 asSeen == Op::SLessThanEqual || asSeen == Op::UGreaterThan ||
                                 asSeen == Op::UGreaterThanEqual;
    const Id sign = compare(holdsIfNegative ? Op::SLessThan : Op::SGreaterThanEqual,
                            isLeftSigned ? left : right, 0);
    return binary(holdsIfNegative ? Op::BitwiseOr : Op::BitwiseAnd, sign,
                  compare(unsignedComparison(op), left, right));
  }

  // `condition` is none if it never holds.
  Id negatedIf(Id condition, Id value) {
    return condition ? select(condition, unary(Op::SNegate, value), value) : value;
  }

  void rewriteMixed(Id id) {
    const Inst& inst = m[id];
    const Plan plan = plans_[id];
    standAt(id);
    if (isIntegerComparison(inst.op)) {
      const view::Binary operands{inst};
      const Id result = compareMixed(inst.op, operands.left, operands.right, plan.isLeftSigned);
      plans_[id].whole = result;
      return;
    }
    const auto [op, left, right] = decodeIntegerOperation(m, inst);
    if (isExtreme(op)) {
      const Id takesLeft = compareMixed(comparisonFor(op), left, right, plan.isLeftSigned);
      return setLow(id, select(takesLeft, left, right), inst.type);
    }
    const Id isLeftNegative = plan.isLeftSigned ? compare(Op::SLessThan, left, 0) : Id{};
    const Id isRightNegative = plan.isRightSigned ? compare(Op::SLessThan, right, 0) : Id{};
    if (op == IntegerOp::DivideUnsigned || op == IntegerOp::RemainderUnsigned) {
      // Taken as unsigned, a negative divisor exceeds any dividend.
      const Id small = op == IntegerOp::DivideUnsigned ? intConstant(m, m.typeOf(left), 0) : left;
      return setLow(id, select(isRightNegative, small, binary(inst.op, left, right)), inst.type);
    }
    const Id dividend = negatedIf(isLeftNegative, left);
    const Id divisor = negatedIf(isRightNegative, right);
    if (op == IntegerOp::RemainderSigned) {
      return setLow(id, negatedIf(isLeftNegative, binary(Op::UMod, dividend, divisor)), inst.type);
    }
    const Id size = binary(Op::UDiv, dividend, divisor);
    const Id isNegative = !isLeftNegative ? isRightNegative
                          : !isRightNegative
                              ? isLeftNegative
                              : binary(Op::BitwiseXor, isLeftNegative, isRightNegative);
    setLow(id, negatedIf(isNegative, size), inst.type);
    if (plan.needsWhole && plan.overflowsWord) {
      const Id whole = negatedIf(isNegative, intCast(size, inst.type));
      plans_[id].whole = whole;
    }
  }

  IdSet wideTypes_;
  Id word_;
  shrink::Plans plans_;
  bool hasIndices_;
  std::optional<FunctionIntegerFacts> facts_;
  std::vector<Id> demanded_, pending_, phis_;
  std::vector<Id> prologue_;  // Casts of what the function gets from outside.

  bool isAnalyzed_ = false, hasWork_ = false;
  std::optional<bool> showsAddresses_;
};

}  // namespace

void shrinkIntegers(Module& m, const PassContext& context) {
  if (!context.target.isShader) return;
  IdSet wideTypes;
  bool hasAny = false;
  for (const Id type : m.types()) {
    if (isInt(m, type) && bitWidth(m, type) == 64) hasAny = wideTypes.insert(type) || hasAny;
  }
  if (!hasAny) return;
  Shrinker shrinker(m, std::move(wideTypes));
  for (Function& function : m.functions) {
    if (!function.blocks.empty()) shrinker.run(function);
  }
}

}  // namespace spirula::opt
