#include "from_mlir/small_floats.h"

#include <algorithm>
#include <cmath>

#include "emit/expand.h"
#include "from_mlir/lowering.h"

namespace spirula::from_mlir {
namespace {

using enum SmallFloat::Specials;

constexpr SmallFloat kFormats[] = {
    {"f8E5M2", 5, 2, 15, Ieee},
    {"f8E4M3", 4, 3, 7, Ieee},
    {"f8E3M4", 3, 4, 3, Ieee},
    {"f8E4M3FN", 4, 3, 7, NanIsAllOnes},
    {"f8E5M2FNUZ", 5, 2, 16, NanIsMinusZero},
    {"f8E4M3FNUZ", 4, 3, 8, NanIsMinusZero},
    {"f8E4M3B11FNUZ", 4, 3, 11, NanIsMinusZero},
    {"f6E2M3FN", 2, 3, 1, None},
    {"f6E3M2FN", 3, 2, 3, None},
    {"f4E2M1FN", 2, 1, 1, None},
    {"f8E8M0FNU", 8, 0, 127, PowerOfTwo},
};

constexpr int64_t kSingleInfinity = 0x7f800000, kSingleNan = 0x7fc00000;

int64_t signBitOf(const SmallFloat& format) {
  return int64_t{1} << (format.exponentBits + format.fractionBits);
}

int64_t largestFinite(const SmallFloat& format) {
  const int64_t allOnes = signBitOf(format) - 1;
  if (format.specials == Ieee) return allOnes - (int64_t{1} << format.fractionBits);
  return format.specials == NanIsAllOnes ? allOnes - 1 : allOnes;
}

Id replaceIf(Builder& b, Id condition, int64_t replacement, Id value) {
  return b.select(condition, intConstant(b.m, b.m.typeOf(value), replacement), value);
}

// The bits of the f32 that has the same magnitude.
Id decodeMagnitude(Builder& b, const SmallFloat& format, Id magnitude, Id single) {
  const int64_t fraction = format.fractionBits, bias = format.bias;
  const Id moved = b.binary(Op::ShiftLeftLogical, magnitude, 23 - fraction);
  const Id normal = b.binary(Op::IAdd, moved, (127 - bias) << 23);
  const Id unit =
      floatConstant(b.m, single, std::ldexp(1.0, static_cast<int>(1 - bias - fraction)));
  const Id scaled = b.binary(Op::FMul, b.intToFloat(magnitude, single, Sign::Unsigned), unit);
  const Id subnormal = b.bitcast(scaled, b.m.typeOf(magnitude));
  Id bits =
      b.select(b.compare(Op::ULessThan, magnitude, int64_t{1} << fraction), subnormal, normal);
  const int64_t largest = largestFinite(format);
  if (format.specials == Ieee || format.specials == NanIsAllOnes) {
    bits = replaceIf(b, b.compare(Op::UGreaterThan, magnitude, largest), kSingleNan, bits);
  }
  if (format.specials != Ieee) return bits;
  return replaceIf(b, b.compare(Op::IEqual, magnitude, largest + 1), kSingleInfinity, bits);
}

// As if the format had no largest exponent.
Id roundMagnitude(Builder& b, const SmallFloat& format, Id magnitude, FloatFormat from) {
  const Id type = b.m.typeOf(magnitude);
  const int64_t fraction = from.fractionBits, hidden = int64_t{1} << fraction;
  const int64_t rebias = (int64_t{1} << (from.exponentBits - 1)) - 1 - format.bias;
  const int64_t dropped = fraction - format.fractionBits;

  const Id exponent = b.binary(Op::ShiftRightLogical, magnitude, fraction);
  const Id isSubnormal = b.compare(Op::ULessThanEqual, exponent, rebias);
  const Id significand =
      b.binary(Op::BitwiseOr, b.binary(Op::BitwiseAnd, magnitude, hidden - 1), hidden);
  const Id value =
      b.select(isSubnormal, significand, b.binary(Op::ISub, magnitude, rebias << fraction));
  const Id far = b.binary(Op::ISub, intConstant(b.m, type, dropped + rebias + 1), exponent);
  const Id bounded = expand::intMin(b, far, intConstant(b.m, type, fraction + 2), Sign::Unsigned);
  const Id shift = b.select(isSubnormal, bounded, intConstant(b.m, type, dropped));

  const Id isOdd = b.binary(Op::BitwiseAnd, b.binary(Op::ShiftRightLogical, value, shift), 1);
  const Id half =
      b.binary(Op::ShiftLeftLogical, intConstant(b.m, type, 1), b.binary(Op::ISub, shift, 1));
  const Id nudge = b.binary(Op::IAdd, b.binary(Op::ISub, half, 1), isOdd);
  return b.binary(Op::ShiftRightLogical, b.binary(Op::IAdd, value, nudge), shift);
}

bool computes(std::string_view name) {
  static constexpr std::string_view kComputing[] = {"arith.",
                                                    "math.",
                                                    "complex.",
                                                    "vector.fma",
                                                    "vector.reduction",
                                                    "vector.scan",
                                                    "vector.contract",
                                                    "vector.multi_reduction",
                                                    "vector.outerproduct",
                                                    "vector.print",
                                                    "gpu.printf",
                                                    "gpu.all_reduce",
                                                    "gpu.subgroup_reduce",
                                                    "memref.atomic_rmw",
                                                    "affine.parallel",
                                                    "spirv."};
  static constexpr std::string_view kMoving[] = {
      "arith.constant", "arith.select",       "arith.bitcast",       "arith.extf",
      "arith.truncf",   "arith.scaling_extf", "arith.scaling_truncf"};
  const auto matches = [&](std::string_view prefix) { return name.starts_with(prefix); };
  return std::ranges::any_of(kComputing, matches) && !std::ranges::any_of(kMoving, matches);
}

}  // namespace

const SmallFloat* findSmallFloat(std::string_view name) {
  const auto* found = std::ranges::find(kFormats, name, &SmallFloat::name);
  return found == std::end(kFormats) ? nullptr : found;
}

Id decodeSmallFloat(Builder& b, const SmallFloat& format, Id bits) {
  const Id single = withScalar(b.m, b.m.typeOf(bits), floatType(b.m, 32));
  bits = b.intCast(bits, withScalar(b.m, single, intType(b.m, 32)));
  if (format.specials == PowerOfTwo) {
    Id power = b.binary(Op::ShiftLeftLogical, bits, 23);
    power = replaceIf(b, b.compare(Op::IEqual, bits, 0), 1 << 22, power);
    return b.bitcast(replaceIf(b, b.compare(Op::IEqual, bits, 255), kSingleNan, power), single);
  }
  const int64_t signBit = signBitOf(format);
  const Id magnitude =
      decodeMagnitude(b, format, b.binary(Op::BitwiseAnd, bits, signBit - 1), single);
  const Id sign = b.binary(Op::ShiftLeftLogical, b.binary(Op::BitwiseAnd, bits, signBit),
                           int64_t{31 - format.exponentBits - format.fractionBits});
  Id result = b.binary(Op::BitwiseOr, magnitude, sign);
  if (format.specials == NanIsMinusZero) {
    result = replaceIf(b, b.compare(Op::IEqual, bits, signBit), kSingleNan, result);
  }
  return b.bitcast(result, single);
}

Id encodeSmallFloat(Builder& b, const SmallFloat& format, Id value) {
  Module& m = b.m;
  const Id shape = m.typeOf(value);
  const uint32_t width = bitWidth(m, shape) == 64 && format.specials != PowerOfTwo ? 64 : 32;
  value = b.floatCast(value, withScalar(m, shape, floatType(m, width)));
  const Id bits = b.bitcast(value, withScalar(m, shape, intType(m, width)));
  if (format.specials == PowerOfTwo) {
    return b.intCast(b.binary(Op::ShiftRightLogical, bits, 23),
                     withScalar(m, shape, intType(m, 8)));
  }
  const FloatFormat from = width == 64 ? kDouble : kSingle;
  const int64_t signBit = signBitOf(format), largest = largestFinite(format);
  const Id magnitude = b.binary(Op::BitwiseAnd, bits, static_cast<int64_t>(lowBits(width - 1)));
  Id result = roundMagnitude(b, format, magnitude, from);
  const int64_t overflow = format.specials == None ? largest : largest + 1;
  result = replaceIf(b, b.compare(Op::UGreaterThan, result, largest), overflow, result);
  if (format.specials == Ieee) {
    const auto infinity = static_cast<int64_t>(lowBits(from.exponentBits) << from.fractionBits);
    result = replaceIf(b, b.compare(Op::UGreaterThan, magnitude, infinity), signBit - 1, result);
  }
  Id takesSign = b.compare(Op::SLessThan, bits, 0);
  if (format.specials == NanIsMinusZero) {
    takesSign = b.binary(Op::BitwiseAnd, takesSign, b.compare(Op::INotEqual, result, 0));
  }
  result = b.select(takesSign, b.binary(Op::BitwiseOr, result, signBit), result);
  const Id stored = intType(m, 1 + format.exponentBits + format.fractionBits);
  return b.intCast(result, withScalar(m, shape, stored));
}

void refuseSmallFloatArithmetic(Lowering& l, Operation op) {
  const size_t operands = op.operandCount();
  for (size_t i = 0; i < operands + op.resultCount(); ++i) {
    const TypeInfo& type = i < operands ? l.operandType(op, i) : l.resultType(op, i - operands);
    if (type.scalar->smallFloat && computes(op.name())) {
      fail(l.loc, "'{}' cannot compute with {}; convert with 'arith.extf' and 'arith.truncf'",
           op.name(), type.scalar->name);
    }
  }
}

}  // namespace spirula::from_mlir
