#include <algorithm>
#include <bit>

#include "analysis/effects.h"
#include "ir/views.h"
#include "passes/opt/evaluate.h"
#include "passes/opt/fold.h"

namespace spirula::opt {
namespace {

// How many instructions back `possibleBits` looks.
constexpr unsigned kBitsDepth = 3;

bool isShift(Op op) { return op >= Op::ShiftRightLogical && op <= Op::ShiftLeftLogical; }

bool isSignedComparison(Op op) {
  return op == Op::SLessThan || op == Op::SLessThanEqual || op == Op::SGreaterThan ||
         op == Op::SGreaterThanEqual;
}

// The comparison for swapped operands.
Op mirrored(Op op) {
  switch (op) {
  case Op::ULessThan: return Op::UGreaterThan;
  case Op::UGreaterThan: return Op::ULessThan;
  case Op::ULessThanEqual: return Op::UGreaterThanEqual;
  case Op::UGreaterThanEqual: return Op::ULessThanEqual;
  case Op::SLessThan: return Op::SGreaterThan;
  case Op::SGreaterThan: return Op::SLessThan;
  case Op::SLessThanEqual: return Op::SGreaterThanEqual;
  case Op::SGreaterThanEqual: return Op::SLessThanEqual;
  default: return op;
  }
}

// Each signed comparison follows its unsigned twin.
Op asUnsigned(Op op) {
  return isSignedComparison(op) ? static_cast<Op>(static_cast<unsigned>(op) - 1) : op;
}

bool isUnsigned(const Module& m, Id type) {
  return isInt(m, type) && m[scalarOf(m, type)].word(1) == 0;
}

uint64_t upTo(uint64_t highest) { return lowBits(std::bit_width(highest)); }

}  // namespace

// The bits that may be set in any lane.
uint64_t Folder::possibleBits(Id value, unsigned depth) const {
  if (const Bits bits = bitsOf(value)) return *bits;
  const Inst& inst = m_[value];
  const uint32_t width = bitWidth(m_, inst.type);
  const uint64_t all = lowBits(width);
  if (depth == 0 || width > 64 || (inst.annotations && !isTransparent(inst))) return all;
  const auto of = [&](size_t operand) { return possibleBits(inst.id(operand), depth - 1); };
  switch (inst.op) {
  case Op::UConvert: return of(0) & all;
  case Op::BitwiseAnd: return of(0) & of(1);
  case Op::BitwiseOr:
  case Op::BitwiseXor: return of(0) | of(1);
  case Op::Select: return of(1) | of(2);
  case Op::UDiv: return upTo(of(0));
  case Op::UMod: return bitsOf(inst.id(1)).value_or(0) != 0 ? upTo(of(1) - 1) : all;
  case Op::ShiftLeftLogical:
  case Op::ShiftRightLogical: {
    const Bits amount = bitsOf(inst.id(1));
    return amount ? evaluateInteger(inst.op, width, of(0), *amount).value_or(all) : all;
  }
  case Op::BitFieldUExtract:
    return lowBits(
        static_cast<unsigned>(std::min<uint64_t>(bitsOf(inst.id(2)).value_or(64), width)));
  default: return all;
  }
}

Id Folder::foldArithmetic(Inst& inst) {
  if (isCommutative(inst.op)) putConstantLast(inst);
  const auto [operation, left, right] = view::Binary{inst};
  if (m_.typeOf(left) != inst.type || !isInt(m_, inst.type) || bitWidth(m_, inst.type) > 64)
    return {};
  if (const Id narrow = options_.prefersNarrowIndices ? narrowArithmetic(inst) : Id{})
    return narrow;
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
  const uint64_t possible = possibleBits(value, kBitsDepth);
  if ((possible & mask) == 0) return constant(inst.type, 0);
  if ((possible & ~mask) == 0) return value;
  if (const auto either = match<view::Binary>(value, Op::BitwiseOr)) {
    for (const auto& [masked, kept] :
         {std::pair(either->left, either->right), {either->right, either->left}}) {
      if ((possibleBits(masked, kBitsDepth) & mask) != 0) continue;
      return emit_(Op::BitwiseAnd, inst.type, {kept, view::Binary{inst}.right});
    }
  }
  if (options_.prefersNarrowIndices && mask == lowBits(32) && isUnsigned(m_, inst.type)) {
    const Id narrow = withScalar(m_, inst.type, intType(m_, 32));
    return convert(Op::UConvert, inst.type, convert(Op::UConvert, narrow, value));
  }
  return reassociate(inst, mask);
}

Id Folder::foldShift(const Inst& inst, uint64_t amount) {
  const Id value = view::Binary{inst}.left;
  const Id type = inst.type;
  const uint32_t width = bitWidth(m_, type);
  if (amount == 0) return value;
  if (amount >= width) return {};
  if (evaluateInteger(inst.op, width, possibleBits(value, kBitsDepth), amount) == 0) {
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
    return emit_(mirrored(inst.op), inst.type, {right, left});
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
    const uint64_t highest = possibleBits(left, kBitsDepth);
    const bool isOrdered = !isSignedComparison(inst.op) || signExtend(highest, width) >= 0;
    const bool outcome = holds(0, *bound);
    if (isOrdered && holds(highest, *bound) == outcome &&
        (*bound > highest || holds(*bound, *bound) == outcome)) {
      return boolean(inst.type, outcome);
    }
  }
  return width == 64 ? narrowComparison(inst) : Id{};
}

// The operands as they were before both were extended from 32 bits alike, or none.
std::pair<Id, Id> Folder::narrowOperands(const Inst& inst) {
  const view::Binary operands{inst};
  const Inst& left = m_[operands.left];
  if ((left.op != Op::UConvert && left.op != Op::SConvert) || !isTransparent(left)) return {};
  const Id source = view::Unary{left}.value, narrow = m_.typeOf(source);
  if (bitWidth(m_, narrow) != 32 || bitWidth(m_, left.type) != 64) return {};
  if (const Bits bits = bitsOf(operands.right)) {
    const uint64_t extended = left.op == Op::UConvert ? *bits & lowBits(32) : signExtend(*bits, 32);
    if (extended == *bits) return {source, constant(narrow, *bits)};
  } else if (const auto cast = match<view::Unary>(operands.right, left.op)) {
    if (m_.typeOf(cast->value) == narrow) return {source, cast->value};
  }
  return {};
}

Id Folder::narrowComparison(const Inst& inst) {
  const auto [left, right] = narrowOperands(inst);
  if (!left) return {};
  const bool isZeroExtended = m_.opOf(view::Binary{inst}.left) == Op::UConvert;
  return emit_(isZeroExtended ? asUnsigned(inst.op) : inst.op, inst.type, {left, right});
}

// A work-item's index is a zero-extended word, and these operations keep it one.
Id Folder::narrowArithmetic(const Inst& inst) {
  if (m_.opOf(view::Binary{inst}.left) != Op::UConvert || !isUnsigned(m_, inst.type)) return {};
  Op op = inst.op;
  switch (op) {
  case Op::UDiv:
  case Op::SDiv: op = Op::UDiv; break;
  case Op::UMod:
  case Op::SRem:
  case Op::SMod: op = Op::UMod; break;
  case Op::ShiftRightLogical:
  case Op::ShiftRightArithmetic:
    if (bitsOf(view::Binary{inst}.right).value_or(32) >= 32) return {};
    op = Op::ShiftRightLogical;
    break;
  case Op::BitwiseAnd:
  case Op::BitwiseOr:
  case Op::BitwiseXor: break;
  default: return {};
  }
  const auto [left, right] = narrowOperands(inst);
  if (!left || !isUnsigned(m_, m_.typeOf(left))) return {};
  return convert(Op::UConvert, inst.type, emit_(op, m_.typeOf(left), {left, right}));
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
  const bool losesNothing = from <= 64 && (possibleBits(source, kBitsDepth) & ~kept) == 0;
  return losesNothing ? convert(Op::UConvert, type, source) : Id{};
}

}  // namespace spirula::opt
