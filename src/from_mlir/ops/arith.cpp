// The arith and index dialects.
#include <algorithm>

#include "from_mlir/memrefs/descriptors.h"
#include "from_mlir/ops/rules.h"
#include "from_mlir/types/small_floats.h"

namespace spirula::from_mlir {
namespace {

using enum Sign;
using expand::NanRule;
using soft_float::Rounding;

Id negate(Lowering& l, Operation op) { return l.unary(Op::FNegate, l.operand(op)); }

template <ClOp Fast, Id (*Exact)(Builder&, Id, Id, NanRule)>
Id exactExtreme(Lowering& l, Operation op) {
  constexpr int64_t kNoNansOrSignedZeros = 2 | 8;
  if ((op.attr("fastmath").integer() & kNoNansOrSignedZeros) == kNoNansOrSignedZeros) {
    return lowerToCall<Fast>(l, op);
  }
  return Exact(l, l.operand(op, 0), l.operand(op, 1), NanRule::Propagate);
}

Id addExtended(Lowering& l, Operation op) {
  const auto [sum, carry] =
      expand::addWithOverflow(l, l.operand(op, 0), l.operand(op, 1), Unsigned);
  return l.bindResults(op, {sum, carry});
}

template <Sign Signedness>
Id mulExtended(Lowering& l, Operation op) {
  const auto [low, high] = expand::mulExtended(l, l.operand(op, 0), l.operand(op, 1), Signedness);
  return l.bindResults(op, {low, high});
}

Id cmpi(Lowering& l, Operation op) {
  return compareIntegers(l, op, op.attr("predicate").integer());
}

Id cmpf(Lowering& l, Operation op) {
  enum : int64_t { kFalse = 0, kOrdered = 7, kUnordered = 14, kTrue = 15 };
  static constexpr Op kComparisons[] = {Op::Nop,
                                        Op::FOrdEqual,
                                        Op::FOrdGreaterThan,
                                        Op::FOrdGreaterThanEqual,
                                        Op::FOrdLessThan,
                                        Op::FOrdLessThanEqual,
                                        Op::FOrdNotEqual,
                                        Op::Nop,
                                        Op::FUnordEqual,
                                        Op::FUnordGreaterThan,
                                        Op::FUnordGreaterThanEqual,
                                        Op::FUnordLessThan,
                                        Op::FUnordLessThanEqual,
                                        Op::FUnordNotEqual};
  const int64_t predicate = op.attr("predicate").integer();
  const Id left = l.operand(op, 0), right = l.operand(op, 1), type = l.valueType(op);
  if (predicate == kFalse || predicate == kTrue) return bitsConstant(l.m, type, predicate & 1);
  if (predicate != kOrdered && predicate != kUnordered) {
    return l.compare(kComparisons[predicate], left, right);
  }
  const Id unordered = l.emit(Op::LogicalOr, type,
                              {l.emit(Op::IsNan, type, {left}), l.emit(Op::IsNan, type, {right})});
  return predicate == kUnordered ? unordered : l.emit(Op::LogicalNot, type, {unordered});
}

Id select(Lowering& l, Operation op) {
  const Id condition = l.operand(op);
  const TypeInfo& type = l.resultType(op);
  if (type.value) return l.select(condition, l.operand(op, 1), l.operand(op, 2));

  const Values choices = l.values(op, 1);
  std::vector<Id> fields, others;
  appendFields(l, type, choices[0], fields);
  appendFields(l, type, choices[1], others);
  if (l.typeOf(fields[0]) != l.typeOf(others[0])) {
    fields[0] = l.append(genericCast(l, fields[0]));
    others[0] = l.append(genericCast(l, others[0]));
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i] != others[i]) fields[i] = l.select(condition, fields[i], others[i]);
  }
  std::span<const Id> rest = fields;
  const Id allocation = std::max(choices[0].memref->allocation, choices[1].memref->allocation);
  return l.bind(op.result(), takeFields(l, type, rest, allocation));
}

Id bitcast(Lowering& l, Operation op) { return l.bitcast(l.operand(op), l.valueType(op)); }

template <Sign Signedness>
Id toFloat(Lowering& l, Operation op) {
  return l.intToFloat(l.operand(op), l.valueType(op), Signedness);
}

template <Sign Signedness>
Id toInt(Lowering& l, Operation op) {
  return l.floatToInt(l.operand(op), l.valueType(op), Signedness);
}

// The operand, as a float that can be computed with.
Expr floatOperand(Lowering& l, Formula& f, Operation op, size_t index) {
  const SmallFloat* format = l.operandType(op, index).scalar->smallFloat;
  const Expr value = f(l.operand(op, index));
  return format ? soft_float::decode(value, format->encoding) : value;
}

Expr encodeSmall(Expr value, const SmallFloat& format, Rounding rounding) {
  return soft_float::encode(value, format.encoding, rounding).toInt(format.encoding.width());
}

Id roundToResult(Lowering& l, Operation op, Expr value) {
  using enum Rounding;
  static constexpr Rounding kModes[] = {NearestEven, Downward, Upward, TowardZero, NearestAway};
  const Attr attr = op.attr("roundingmode");
  const Rounding rounding = kModes[attr.integer()];
  if (const SmallFloat* format = l.resultType(op).scalar->smallFloat) {
    return encodeSmall(value, *format, rounding).id();
  }
  const Id type = l.valueType(op);
  if (!attr) return l.floatCast(value.id(), type);
  if (rounding == NearestAway) return soft_float::convert(value, type, rounding).id();
  const Id result = l.emit(Op::FConvert, type, {value.id()});
  decorate(l.m, result, Decoration::FPRoundingMode, {static_cast<FPRoundingMode>(rounding)});
  return result;
}

Id convertFloat(Lowering& l, Operation op) {
  Formula f(l);
  return roundToResult(l, op, floatOperand(l, f, op, 0));
}

// Only the exponent of a scale counts.
template <Op Scale>
Id convertScaled(Lowering& l, Operation op) {
  Formula f(l);
  const SmallFloat& exponent = *findSmallFloat("f8E8M0FNU");
  const Expr scale = soft_float::decode(
      encodeSmall(floatOperand(l, f, op, 1), exponent, Rounding::TowardZero), exponent.encoding);
  const uint32_t width =
      l.operandType(op).scalar->width == 64 || l.resultType(op).scalar->width == 64 ? 64 : 32;
  const Expr value = floatOperand(l, f, op, 0).toFloat(width);
  const Expr scaled = f.apply(Scale, value.type(), {value, scale.toFloat(width)});
  return scaled.type() == l.valueType(op) ? scaled.id() : roundToResult(l, op, scaled);
}

Id indexConstant(Lowering& l, Operation op) {
  return intConstant(l.m, l.valueType(op), op.attr("value").integer());
}

Id indexCompare(Lowering& l, Operation op) {
  return compareIntegers(l, op, op.attr("pred").integer());
}

Id indexWidth(Lowering& l, Operation op) { return l.index(bitWidth(l.m, l.valueType(op))); }

constexpr OpRule kArith[] = {
    {"arith.constant", lowerConstant, "A tensor can be read, as a constant memref can"},
    {"arith.addi", lowerBinary<Op::IAdd>},
    {"arith.subi", lowerBinary<Op::ISub>},
    {"arith.muli", lowerBinary<Op::IMul>},
    {"arith.divsi", lowerBinary<Op::SDiv>},
    {"arith.divui", lowerBinary<Op::UDiv>},
    {"arith.remsi", lowerBinary<Op::SRem>},
    {"arith.remui", lowerBinary<Op::UMod>},
    {"arith.ceildivsi", lowerSigned<expand::ceilDivide, Signed>},
    {"arith.ceildivui", lowerSigned<expand::ceilDivide, Unsigned>},
    {"arith.floordivsi", lowerExpanded<expand::floorDivide>},
    {"arith.addui_extended", addExtended},
    {"arith.mulsi_extended", mulExtended<Signed>},
    {"arith.mului_extended", mulExtended<Unsigned>},
    {"arith.andi", lowerBinary<Op::BitwiseAnd>},
    {"arith.ori", lowerBinary<Op::BitwiseOr>},
    {"arith.xori", lowerBinary<Op::BitwiseXor>},
    {"arith.shli", lowerBinary<Op::ShiftLeftLogical>},
    {"arith.shrsi", lowerBinary<Op::ShiftRightArithmetic>},
    {"arith.shrui", lowerBinary<Op::ShiftRightLogical>},
    {"arith.minsi", lowerSigned<expand::intMin, Signed>},
    {"arith.minui", lowerSigned<expand::intMin, Unsigned>},
    {"arith.maxsi", lowerSigned<expand::intMax, Signed>},
    {"arith.maxui", lowerSigned<expand::intMax, Unsigned>},
    {"arith.addf", lowerBinary<Op::FAdd>},
    {"arith.subf", lowerBinary<Op::FSub>},
    {"arith.mulf", lowerBinary<Op::FMul>},
    {"arith.divf", lowerBinary<Op::FDiv>},
    {"arith.remf", lowerToCall<ClOp::fmod>},
    {"arith.negf", negate},
    {"arith.minnumf", lowerToCall<ClOp::fmin>},
    {"arith.maxnumf", lowerToCall<ClOp::fmax>},
    {"arith.minimumf", exactExtreme<ClOp::fmin, expand::floatMin>},
    {"arith.maximumf", exactExtreme<ClOp::fmax, expand::floatMax>},
    {"arith.cmpi", cmpi},
    {"arith.cmpf", cmpf},
    {"arith.select", select},
    {"arith.bitcast", bitcast, "Not of memrefs"},
    {"arith.extsi", lowerIntCast<Signed>},
    {"arith.extui", lowerIntCast<Unsigned>},
    {"arith.trunci", lowerIntCast<Unsigned>},
    {"arith.index_cast", lowerIntCast<Signed>, "Not of memrefs"},
    {"arith.index_castui", lowerIntCast<Unsigned>, "Not of memrefs"},
    {"arith.sitofp", toFloat<Signed>},
    {"arith.uitofp", toFloat<Unsigned>},
    {"arith.fptosi", toInt<Signed>},
    {"arith.fptoui", toInt<Unsigned>},
    {"arith.extf", convertFloat},
    {"arith.truncf", convertFloat},
    {"arith.scaling_extf", convertScaled<Op::FMul>},
    {"arith.scaling_truncf", convertScaled<Op::FDiv>},
};

constexpr OpRule kIndex[] = {
    {"index.constant", indexConstant},
    {"index.bool.constant", lowerConstant},
    {"index.sizeof", indexWidth},
    {"index.add", lowerBinary<Op::IAdd>},
    {"index.sub", lowerBinary<Op::ISub>},
    {"index.mul", lowerBinary<Op::IMul>},
    {"index.divs", lowerBinary<Op::SDiv>},
    {"index.divu", lowerBinary<Op::UDiv>},
    {"index.rems", lowerBinary<Op::SRem>},
    {"index.remu", lowerBinary<Op::UMod>},
    {"index.ceildivs", lowerSigned<expand::ceilDivide, Signed>},
    {"index.ceildivu", lowerSigned<expand::ceilDivide, Unsigned>},
    {"index.floordivs", lowerExpanded<expand::floorDivide>},
    {"index.and", lowerBinary<Op::BitwiseAnd>},
    {"index.or", lowerBinary<Op::BitwiseOr>},
    {"index.xor", lowerBinary<Op::BitwiseXor>},
    {"index.shl", lowerBinary<Op::ShiftLeftLogical>},
    {"index.shrs", lowerBinary<Op::ShiftRightArithmetic>},
    {"index.shru", lowerBinary<Op::ShiftRightLogical>},
    {"index.mins", lowerSigned<expand::intMin, Signed>},
    {"index.minu", lowerSigned<expand::intMin, Unsigned>},
    {"index.maxs", lowerSigned<expand::intMax, Signed>},
    {"index.maxu", lowerSigned<expand::intMax, Unsigned>},
    {"index.cmp", indexCompare},
    {"index.casts", lowerIntCast<Signed>},
    {"index.castu", lowerIntCast<Unsigned>},
};

}  // namespace

Rules arithRules() { return kArith; }
Rules indexRules() { return kIndex; }

}  // namespace spirula::from_mlir
