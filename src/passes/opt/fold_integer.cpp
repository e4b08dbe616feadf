#include <algorithm>
#include <bit>

#include "analysis/effects.h"
#include "analysis/integer_facts.h"
#include "ir/declaration_views.h"
#include "ir/views.h"
#include "passes/opt/evaluate.h"
#include "passes/opt/fold.h"

namespace spirula::opt {
namespace {

// How many instructions a question about bits may look at.
constexpr int kStepsBack = 4;

bool isShift(Op op) { return op >= Op::ShiftRightLogical && op <= Op::ShiftLeftLogical; }

bool isUnsigned(const Module& m, Id type) {
  return isInt(m, type) && view::IntType{m[scalarOf(m, type)]}.signedness == 0;
}

}  // namespace

// The bits that may be set in any lane.
uint64_t Folder::possibleBits(Id value) const {
  return integerFactsOf(m_, value, kStepsBack).possibleBits;
}

Id Folder::foldArithmetic(Inst& inst) {
  if (isCommutative(inst.op)) putConstantLast(inst);
  const auto [operation, left, right] = view::Binary{inst};
  if (m_.typeOf(left) != inst.type || !isInt(m_, inst.type) || bitWidth(m_, inst.type) > 64)
    return {};
  if (const Bits bits = bitsOf(right)) return foldWithConstant(inst, *bits);

  if (left == right) {
    if (inst.op == Op::BitwiseAnd || inst.op == Op::BitwiseOr) return left;
    if (inst.op == Op::ISub || inst.op == Op::BitwiseXor) return constant(inst.type, 0);
  }
  if (isShift(inst.op) && bitsOf(left) == 0) return left;
  // (a + b) - b, (a - b) + b and (a ^ b) ^ b.
  const Op undone = inst.op == Op::ISub   ? Op::IAdd
                    : inst.op == Op::IAdd ? Op::ISub
                                          : Op::BitwiseXor;
  if (inst.op != undone && undone == Op::BitwiseXor) return {};
  const auto inner = match<view::Binary>(left, undone);
  if (inner && inner->right == right) return inner->left;
  if (inner && inner->left == right && isCommutative(undone)) return inner->right;
  return {};
}

Id Folder::foldWithConstant(const Inst& inst, uint64_t right) {
  const Id left = view::Binary{inst}.left;
  const Id type = inst.type;
  switch (inst.op) {
  case Op::ISub: return right == 0 ? left : Id{};
  case Op::IAdd:
  case Op::BitwiseXor: return right == 0 ? left : reassociate(inst, right);
  case Op::IMul:
    return right == 0 ? view::Binary{inst}.right : right == 1 ? left : reassociate(inst, right);
  case Op::BitwiseOr:
    if (right == lowBits(bitWidth(m_, type))) return view::Binary{inst}.right;
    return right == 0 ? left : reassociate(inst, right);
  case Op::BitwiseAnd: return foldMask(inst, right);
  case Op::UDiv:
    if (!std::has_single_bit(right)) return {};
    return emit_(Op::ShiftRightLogical, type, {left, constant(type, std::countr_zero(right))});
  case Op::UMod:
    if (!std::has_single_bit(right)) return {};
    return emit_(Op::BitwiseAnd, type, {left, constant(type, right - 1)});
  case Op::SDiv: return right == 1 ? left : Id{};
  case Op::SRem:
  case Op::SMod: return right == 1 ? constant(type, 0) : Id{};
  default: return foldShift(inst, right);
  }
}

// (a op b) op c, for constants b and c.
Id Folder::reassociate(const Inst& inst, uint64_t right) {
  const auto inner = match<view::Binary>(view::Binary{inst}.left, inst.op);
  const Bits first = inner ? bitsOf(inner->right) : std::nullopt;
  if (!first) return {};
  const Bits both = evaluateInteger(inst.op, bitWidth(m_, inst.type), *first, right);
  return both ? emit_(inst.op, inst.type, {inner->left, constant(inst.type, *both)}) : Id{};
}

Id Folder::foldMask(const Inst& inst, uint64_t mask) {
  const Id value = view::Binary{inst}.left;
  const uint64_t possible = possibleBits(value);
  if ((possible & mask) == 0) return constant(inst.type, 0);
  if ((possible & ~mask) == 0) return value;
  if (const auto either = match<view::Binary>(value, Op::BitwiseOr)) {
    for (const auto& [masked, kept] :
         {std::pair(either->left, either->right), {either->right, either->left}}) {
      if ((possibleBits(masked) & mask) != 0) continue;
      return emit_(Op::BitwiseAnd, inst.type, {kept, view::Binary{inst}.right});
    }
  }
  return reassociate(inst, mask);
}

Id Folder::foldShift(const Inst& inst, uint64_t amount) {
  const Id value = view::Binary{inst}.left;
  const Id type = inst.type;
  const uint32_t width = bitWidth(m_, type);
  if (amount == 0) return value;
  if (amount >= width) return {};
  if (evaluateInteger(inst.op, width, possibleBits(value), amount) == 0) {
    return constant(type, 0);
  }
  const Inst& inner = m_[value];
  if (!isShift(inner.op) || !isTransparent(inner)) return {};
  const Id source = view::Binary{inner}.left;
  const Bits before = bitsOf(view::Binary{inner}.right);
  if (!before || *before >= width || m_.typeOf(source) != type) return {};
  if (inner.op == inst.op) {
    const uint64_t total = std::min<uint64_t>(*before + amount, width - 1);
    const bool isExact = total == *before + amount || inst.op == Op::ShiftRightArithmetic;
    return isExact ? emit_(inst.op, type, {source, constant(type, total)}) : constant(type, 0);
  }
  if (inner.op != Op::ShiftLeftLogical) return {};
  if (inst.op == Op::ShiftRightLogical && *before == amount) {
    return emit_(Op::BitwiseAnd, type, {source, constant(type, lowBits(width) >> amount)});
  }
  // This is how LLVM spells a 32-bit index, sign-extended and scaled.
  if (options_.prefersNarrowIndices && inst.op == Op::ShiftRightArithmetic && width == 64 &&
      *before == 32 && amount <= 32 && isUnsigned(m_, type)) {
    const Id narrow = convert(Op::UConvert, withScalar(m_, type, intType(m_, 32)), source);
    return emit_(Op::ShiftLeftLogical, type,
                 {convert(Op::SConvert, type, narrow), constant(type, 32 - amount)});
  }
  return {};
}

Id Folder::foldComparison(Inst& inst) {
  const auto [comparison, left, right] = view::Binary{inst};
  const uint32_t width = bitWidth(m_, m_.typeOf(left));
  if (width > 64) return {};
  if (isConstant(left) && !isConstant(right))
    return emit_(mirroredComparison(inst.op), inst.type, {right, left});
  const auto holds = [&](uint64_t a, uint64_t b) {
    return evaluateInteger(inst.op, width, a, b) == 1;
  };
  if (left == right) return boolean(inst.type, holds(0, 0));

  if (const Bits bound = bitsOf(right)) {
    const auto choice = match<view::Select>(left, Op::Select);
    const Bits ifTrue = choice ? bitsOf(choice->ifTrue) : std::nullopt;
    const Bits ifFalse = choice ? bitsOf(choice->ifFalse) : std::nullopt;
    if (ifTrue && ifFalse) {
      return emit_(Op::Select, inst.type,
                   {choice->condition, boolean(inst.type, holds(*ifTrue, *bound)),
                    boolean(inst.type, holds(*ifFalse, *bound))});
    }
    // From zero up to here, the outcome changes only at the bound.
    const uint64_t highest = possibleBits(left);
    const bool isOrdered = !isSignedComparison(inst.op) || signExtend(highest, width) >= 0;
    const bool outcome = holds(0, *bound);
    if (isOrdered && holds(highest, *bound) == outcome &&
        (*bound > highest || holds(*bound, *bound) == outcome)) {
      return boolean(inst.type, outcome);
    }
  }
  return {};
}

// `op` says how to extend.
Id Folder::convert(Op op, Id type, Id value) {
  if (m_.typeOf(value) == type) return value;
  const bool extends = bitWidth(m_, type) > bitWidth(m_, m_.typeOf(value));
  return emit_(extends ? op : Op::UConvert, type, {value});
}

Id Folder::foldIntegerCast(const Inst& inst) {
  const Inst& inner = m_[view::Unary{inst}.value];
  const Id type = inst.type;
  if (inner.op != Op::UConvert && inner.op != Op::SConvert && inner.op != Op::Select) return {};
  if (!isUnsigned(m_, type) || !isUnsigned(m_, inner.type) || !isTransparent(inner)) return {};
  const uint32_t to = bitWidth(m_, type);
  const uint32_t middle = bitWidth(m_, inner.type);
  if (inner.op == Op::Select) {
    const auto [select, condition, ifTrue, ifFalse] = view::Select{inner};
    if (!isConstant(ifTrue) || !isConstant(ifFalse) || std::max(to, middle) > 64) return {};
    return emit_(Op::Select, type,
                 {condition, emit_(inst.op, type, {ifTrue}), emit_(inst.op, type, {ifFalse})});
  }
  const Id source = view::Unary{inner}.value;
  if (!isUnsigned(m_, m_.typeOf(source)) || !canCompute(m_.typeOf(source))) return {};
  const uint32_t from = bitWidth(m_, m_.typeOf(source));
  if (to < middle) return convert(inner.op, type, source);
  if (from < middle) {
    // After a zero extension, the sign bit is clear.
    return inner.op == Op::UConvert || inst.op == Op::SConvert ? convert(inner.op, type, source)
                                                               : Id{};
  }
  const uint64_t kept = lowBits(inst.op == Op::UConvert ? middle : middle - 1);
  const bool losesNothing = from <= 64 && (possibleBits(source) & ~kept) == 0;
  return losesNothing ? convert(Op::UConvert, type, source) : Id{};
}

}  // namespace spirula::opt
