// The arith and index dialects.
#include <algorithm>

#include "from_mlir/memrefs/descriptors.h"
#include "from_mlir/ops/rules.h"
#include "from_mlir/small_floats.h"

namespace spirula::from_mlir {
namespace {

using enum Sign;
using expand::NanRule;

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
Id floatOperand(Lowering& l, Operation op, size_t index) {
  const SmallFloat* format = l.operandType(op, index).scalar->smallFloat;
  const Id value = l.operand(op, index);
  return format ? decodeSmallFloat(l, *format, value) : value;
}

Id roundToResult(Lowering& l, Operation op, Id value) {
  enum : int64_t { kNearestEven, kDownward, kUpward, kTowardZero, kNearestAway };
  const Attr attr = op.attr("roundingmode");
  const int64_t mode = attr.integer();
  const SmallFloat* format = l.resultType(op).scalar->smallFloat;
  if (mode == kNearestAway || (format && mode != kNearestEven)) {
    fail(l.loc, "this rounding mode is not supported for '{}'", op.result().type().text());
  }
  if (format) return encodeSmallFloat(l, *format, value);
  if (!attr) return l.floatCast(value, l.valueType(op));
  static constexpr FPRoundingMode kModes[] = {FPRoundingMode::RTE, FPRoundingMode::RTN,
                                              FPRoundingMode::RTP, FPRoundingMode::RTZ};
  const Id result = l.emit(Op::FConvert, l.valueType(op), {value});
  decorate(l.m, result, Decoration::FPRoundingMode, {kModes[mode]});
  return result;
}

Id convertFloat(Lowering& l, Operation op) { return roundToResult(l, op, floatOperand(l, op, 0)); }

// Only the exponent of a scale counts.
template <Op Scale>
Id convertScaled(Lowering& l, Operation op) {
  const SmallFloat& exponent = *findSmallFloat("f8E8M0FNU");
  Id scale = floatOperand(l, op, 1);
  scale = decodeSmallFloat(l, exponent, encodeSmallFloat(l, exponent, scale));
  Id value = floatOperand(l, op, 0);
  const bool isDouble =
      l.operandType(op).scalar->width == 64 || l.resultType(op).scalar->width == 64;
  const Id type = withScalar(l.m, l.typeOf(value), floatType(l.m, isDouble ? 64 : 32));
  value = l.floatCast(value, type);
  value = l.binary(Scale, value, l.floatCast(scale, type));
  return type == l.valueType(op) ? value : roundToResult(l, op, value);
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
    {"arith.truncf", convertFloat,
     "Not `to_nearest_away`. A float of 8 bits or fewer is rounded to nearest only"},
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
