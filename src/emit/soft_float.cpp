#include "emit/soft_float.h"

#include <algorithm>
#include <cmath>

#include "emit/unrounded.h"

namespace spirula::soft_float {
namespace {

uint64_t signBitOf(const Encoding& encoding) {
  return uint64_t{1} << (widthOf(encoding.format) - 1);
}

uint64_t largestFinite(const Encoding& encoding) {
  if (encoding.specials == Specials::Ieee) return infinityBits(encoding.format) - 1;
  return signBitOf(encoding) - (encoding.specials == Specials::NanIsAllOnes ? 2 : 1);
}

// An infinity or a NaN follows the largest number, if there is either.
uint64_t overflowBits(const Encoding& encoding) {
  return largestFinite(encoding) + (encoding.specials == Specials::None ? 0 : 1);
}

// `truncated` is the encoding of a magnitude, whose lost bits stand at the top of `rest`.
Expr roundMagnitude(Expr truncated, Expr rest, Expr isNegative, const Encoding& to,
                    Rounding rounding) {
  const Expr overflow = truncated.like(overflowBits(to));
  const auto stepIf = [&](Expr goesUp) { return truncated + goesUp.to(truncated.type()); };
  switch (rounding) {
  case Rounding::TowardZero: return lesser(truncated, largestFinite(to));
  case Rounding::NearestAway: return lesser(stepIf(rest >= rest.topBit()), overflow);
  case Rounding::NearestEven:
    return lesser(stepIf((rest | (truncated & 1).to(rest.type())) > rest.topBit()), overflow);
  default:
    const Expr isOutward = rounding == Rounding::Downward ? isNegative : !isNegative;
    return lesser(stepIf(isOutward && rest != 0), select(isOutward, overflow, largestFinite(to)));
  }
}

Expr encodeNarrower(Expr x, const Encoding& to, Rounding rounding) {
  const FloatFormat from = x.format();
  const Expr magnitude = magnitudeBits(x), isNegative = hasSignBit(x);
  const Expr rounded = roundToBits(unpack(x), isNegative, to, rounding);
  Expr special = magnitude.like(overflowBits(to));
  if (to.specials == Specials::Ieee) {
    const uint32_t fractionBits = to.format.fractionBits;
    const Expr payload = (magnitude >> (from.fractionBits - fractionBits)) & lowBits(fractionBits);
    const Expr nan = payload | (overflowBits(to) | uint64_t{1} << (fractionBits - 1));
    special = select(magnitude == infinityBits(from), special, nan);
  }
  return withSignBit(select(magnitude < infinityBits(from), rounded, special), isNegative, to);
}

Expr encodeInteger(Expr given, const Encoding& to, Rounding rounding) {
  const uint32_t resultWidth = std::max(32U, to.width()), fractionBits = to.format.fractionBits;
  const Expr x = given.toInt(std::max(given.width(), resultWidth));
  const Expr isNegative = x < 0;
  const Expr magnitude = select(isNegative, -x, x).asUnsigned();
  const Expr zeros = builtin(ClOp::clz, {magnitude | 1});
  const Expr aligned = magnitude << zeros;
  const Expr exponent =
      lesser(x.width() - 1 - zeros.toInt(resultWidth), (1 << to.format.exponentBits) - to.bias);
  const Expr truncated = (aligned >> (x.width() - 1 - fractionBits)).toInt(resultWidth) +
                         ((exponent + (to.bias - 1)) << fractionBits);
  const Expr rounded =
      roundMagnitude(truncated, aligned << (fractionBits + 1), isNegative, to, rounding);
  return select(x == 0, 0, withSignBit(rounded, isNegative, to));
}

// A bf16 is the upper half of an f32, so that a carry does all of the rounding.
Expr encodeBFloat16(Expr x) {
  const Expr bits = x.bits(), upper = bits >> 16;
  return select(isNan(x), upper | 0x40, (bits + (upper & 1) + 0x7fff) >> 16);
}

// Every number is normal in the wider format.
Expr encodeWider(Expr x, const Encoding& to) {
  const uint32_t shift = to.format.fractionBits - x.format().fractionBits;
  const Unrounded parts = normalized(x);
  const Expr isSpecial = magnitudeBits(x) >= infinityBits(x.format());
  const Expr field = select(isSpecial, 2 * to.bias + 1, parts.exponent + to.bias).asUnsigned();
  // The significand's leading one adds the last step.
  const Expr bits = ((field - 1).toInt(to.width()) << to.format.fractionBits) +
                    (parts.significand.toInt(to.width()) << shift);
  return withSignBit(select(hasZeroBits(x), 0, bits), hasSignBit(x), to);
}

}  // namespace

Unrounded unpack(Expr x) {
  const uint32_t point = x.format().fractionBits;
  const Expr steps = greater((magnitudeBits(x) >> point).toInt(32), 1) - 1;
  return {magnitudeBits(x) - (steps.toInt(x.width()) << point), point,
          steps.asSigned() + (1 - exponentBias(x.format()))};
}

Unrounded normalized(Expr x) {
  const Unrounded parts = unpack(x);
  const Expr zeros =
      builtin(ClOp::clz, {parts.significand | 1}).toInt(32) - x.format().exponentBits;
  return {parts.significand << zeros, parts.point, parts.exponent - zeros};
}

Expr roundToBits(const Unrounded& x, Expr isNegative, const Encoding& to, Rounding rounding) {
  const uint32_t fractionBits = to.format.fractionBits;
  // A result below the normal range has its exponent at the floor, and loses more bits instead.
  const Expr steps = x.exponent + (to.bias - 1), kept = greater(steps, 0);
  const Expr shift = lesser(kept - steps + (x.point - fractionBits), x.point + 2);
  // The significand's leading one adds the last step of the bias.
  const Expr truncated =
      (x.significand >> shift) + (kept.asUnsigned().to(x.significand.type()) << fractionBits);
  return roundMagnitude(truncated, x.significand << (x.significand.width() - shift), isNegative, to,
                        rounding);
}

Expr withSignBit(Expr magnitude, Expr isNegative, const Encoding& to) {
  if (to.specials == Specials::NanIsMinusZero) isNegative = isNegative && magnitude != 0;
  return select(isNegative, magnitude | signBitOf(to), magnitude);
}

Encoding encodingOf(const Module& m, Id type) {
  constexpr FloatFormat kE4M3{4, 3};
  const FloatFormat format = floatFormatOf(m, type);
  return {format, format == kE4M3 ? Specials::NanIsAllOnes : Specials::Ieee};
}

double largestValue(const Encoding& encoding) {
  const uint64_t bits = largestFinite(encoding),
                 hidden = uint64_t{1} << encoding.format.fractionBits;
  return std::ldexp(static_cast<double>(hidden + bits % hidden) / static_cast<double>(hidden),
                    static_cast<int>(bits / hidden) - encoding.bias);
}

Expr decode(Expr bits, const Encoding& from) {
  constexpr uint64_t kInfinite = infinityBits(kSingle), kQuietNan = kInfinite | 1 << 22;
  const Id single = floatType(bits.module(), 32);
  bits = bits.asUnsigned().toInt(32);
  if (from.format == kBFloat16) return (bits << 16).reinterpret(single);
  if (from.specials == Specials::PowerOfTwo) {
    return select(bits == 255, kQuietNan, greater(bits << 23, 1 << 22)).reinterpret(single);
  }
  const auto fractionBits = static_cast<int>(from.format.fractionBits);
  const Expr magnitude = bits & (signBitOf(from) - 1), isSpecial = magnitude > largestFinite(from);
  Expr large = (magnitude << (23 - fractionBits)) + ((exponentBias(kSingle) - from.bias) << 23);
  if (from.specials == Specials::Ieee) large = select(isSpecial, large | kInfinite, large);
  if (from.specials == Specials::NanIsAllOnes) large = select(isSpecial, kQuietNan, large);
  const Expr small = magnitude.to(single) * std::ldexp(1.0, 1 - from.bias - fractionBits);
  Expr result = select(magnitude < 1 << fractionBits, small.bits(), large) |
                (bits & signBitOf(from)) << (32 - from.width());
  if (from.specials == Specials::NanIsMinusZero) {
    result = select(bits == signBitOf(from), kQuietNan, result);
  }
  return result.reinterpret(single);
}

Expr encode(Expr value, const Encoding& to, Rounding rounding) {
  if (to.specials == Specials::PowerOfTwo) return value.toFloat(32).bits() >> 23 & 255;
  if (!value.isFloat()) return encodeInteger(value, to, rounding);
  if (value.width() == 32 && to.format == kBFloat16 && rounding == Rounding::NearestEven) {
    return encodeBFloat16(value);
  }
  if (value.width() < 32) value = value.toFloat(32);
  return to.format == kDouble ? encodeWider(value, to)
                              : encodeNarrower(value, to, rounding).toInt(32);
}

Expr fromBits(Expr bits, Id type) {
  return bits.toInt(bitWidth(bits.module(), type)).reinterpret(type);
}

Expr convert(Expr value, Id type, Rounding rounding) {
  const Module& m = value.module();
  const bool isExact = value.isFloat() && (value.width() < bitWidth(m, type) ||
                                           scalarOf(m, value.type()) == scalarOf(m, type));
  return isExact ? value.to(type) : fromBits(encode(value, encodingOf(m, type), rounding), type);
}

Expr truncateToInteger(Expr value, Id type) {
  const FloatFormat format = value.format();
  const Expr fraction = value.bits() & lowBits(format.fractionBits);
  const Expr significand = fraction | uint64_t{1} << format.fractionBits;
  const Expr field = (value.bits() >> format.fractionBits).toInt(32) & lowBits(format.exponentBits);
  const Expr shift =
      field.asSigned() - (exponentBias(format) + static_cast<int>(format.fractionBits));
  const Expr magnitude = (significand >> lesser(greater(-shift, 0), value.width() - 1)).to(type)
                         << lesser(greater(shift, 0), bitWidth(value.module(), type) - 1);
  return select(hasSignBit(value), -magnitude, magnitude);
}

}  // namespace spirula::soft_float
