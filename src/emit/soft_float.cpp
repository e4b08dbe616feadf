#include "emit/soft_float.h"

#include <algorithm>
#include <cmath>

#include "emit/limbs.h"

namespace spirula::soft_float {
namespace {

using limbs::Limbs;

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

Expr withSignBit(Expr magnitude, Expr isNegative, const Encoding& to) {
  if (to.specials == Specials::NanIsMinusZero) isNegative = isNegative && magnitude != 0;
  return select(isNegative, magnitude | signBitOf(to), magnitude);
}

// A magnitude that is yet to be rounded. Its lowest bit may stand for all that was lost below it.
struct Unrounded {
  Expr significand;  // Unsigned. The bit at `point` is set, unless the result is subnormal.
  uint32_t point;    // Two bits above it are spare.
  Expr exponent;     // Of that bit; signed.
};

Expr roundToBits(const Unrounded& x, Expr isNegative, const Encoding& to, Rounding rounding) {
  const uint32_t fractionBits = to.format.fractionBits;
  // A result below the normal range has its exponent at the floor, and loses more bits instead.
  const Expr steps = x.exponent.to(x.significand.type()) + (to.bias - 1), kept = greater(steps, 0);
  const Expr shift = lesser(kept - steps + (x.point - fractionBits), x.point + 2);
  // The significand's leading one adds the last step of the bias.
  const Expr truncated = (x.significand >> shift) + (kept << fractionBits);
  return roundMagnitude(truncated, x.significand << (x.significand.width() - shift), isNegative, to,
                        rounding);
}

Expr encodeNarrower(Expr x, const Encoding& to, Rounding rounding) {
  const FloatFormat from = x.format();
  const Expr magnitude = magnitudeBits(x), isNegative = hasSignBit(x);
  const Expr steps = (greater(magnitude >> from.fractionBits, 1) - 1).asSigned();
  const Expr rounded = roundToBits({magnitude - (steps << from.fractionBits), from.fractionBits,
                                    steps + (1 - exponentBias(from))},
                                   isNegative, to, rounding);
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

Expr widened(Expr x) { return x.width() < 32 ? x.toFloat(32) : x; }

// The result of an operation on values like `model`.
Expr rounded(const Unrounded& x, Expr isNegative, Expr model, Rounding rounding) {
  const Encoding to{model.format()};
  return fromBits(withSignBit(roundToBits(x, isNegative, to, rounding), isNegative, to),
                  model.type());
}

// The significand, and below it whether anything was lost.
Expr withStickyBit(Expr significand, Expr isInexact) {
  return significand | isInexact.to(significand.type());
}

Limbs choose(Expr condition, const Limbs& ifTrue, const Limbs& ifFalse) {
  return {select(condition, ifTrue[0], ifFalse[0]), select(condition, ifTrue[1], ifFalse[1])};
}

}  // namespace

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
  return encodeNarrower(widened(value), to, rounding).toInt(32);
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

Expr add(Expr x, Expr y, Rounding rounding) { return fma(x, x.like(1), y, rounding); }

// The zero is the one that leaves the sign of each zero alone.
Expr multiply(Expr x, Expr y, Rounding rounding) {
  return fma(x, y, x.like(rounding == Rounding::Downward ? 0.0 : -0.0), rounding);
}

// Both terms are in fixed point, in two words whose top bits are for the sum's sign and carry.
Expr fma(Expr x, Expr y, Expr z, Rounding rounding) {
  const Expr model = x;
  x = widened(x), y = widened(y), z = widened(z);
  const uint32_t width = x.width(), spare = x.format().exponentBits;
  const Decomposed left = decompose(x), right = decompose(y), third = decompose(z);
  const Expr a = left.significand() << (spare - 1), b = right.significand() << (spare - 1);
  const Expr zero = a.like(0), lacksAddend = hasZeroBits(z);
  const Limbs product{a * b, builtin(ClOp::u_mul_hi, {a, b})};
  const Limbs addend{zero, select(lacksAddend, 0, third.significand() << (spare - 2))};

  const Expr scale = left.exponent + right.exponent;
  const Expr gap = select(lacksAddend, 0, scale - third.exponent), productLeads = gap >= 0;
  const Expr distance =
      lesser(builtin(ClOp::s_abs, {gap}), 2 * width - 1).asUnsigned().toInt(width);
  const Limbs large = choose(productLeads, product, addend);
  const Limbs small = choose(productLeads, addend, product);
  Limbs aligned = limbs::shiftRight(small, distance, Sign::Unsigned);
  aligned[0] = withStickyBit(aligned[0], !limbs::equal(limbs::shiftLeft(aligned, distance), small));

  const Expr isProductNegative = hasSignBit(x) != hasSignBit(y);
  const Limbs total = choose(isProductNegative == hasSignBit(z), limbs::add(large, aligned),
                             limbs::subtract(large, aligned));
  const Limbs sum = choose(hasSignBit(total[1]), limbs::subtract({zero, zero}, total), total);
  const Expr isNegative =
      select(productLeads, isProductNegative, hasSignBit(z)) != hasSignBit(total[1]);

  const Expr isLow = sum[1] == 0;
  const Expr zeros =
      builtin(ClOp::clz, {select(isLow, sum[0] | 1, sum[1])}) + select(isLow, width, zero);
  const Limbs digits = limbs::shiftLeft(sum, zeros);
  const Unrounded exact{withStickyBit(digits[1] >> 2, ((digits[1] & 3) | digits[0]) != 0),
                        width - 3, greater(scale, scale - gap) + 1 - zeros.toInt(32)};
  // Only one rounding makes -0 of terms that cancel.
  const bool isDownward = rounding == Rounding::Downward;
  const Expr general = select((sum[0] | sum[1]) == 0, isDownward ? -0.0 : 0.0,
                              rounded(exact, isNegative, model, rounding));

  const Expr hasProduct = isFiniteNonzero(x) && isFiniteNonzero(y);
  const Expr special = select(hasProduct, z, isDownward ? -(-x * y - z) : x * y + z);
  return select(hasProduct && isFinite(z), general, special.to(model.type()));
}

// Long division, to one digit past the result's last.
Expr divide(Expr x, Expr y, Rounding rounding) {
  const Expr model = x;
  const uint32_t digits = model.format().fractionBits + 2;
  x = widened(x), y = widened(y);
  const Decomposed top = decompose(x), bottom = decompose(y);
  const Expr divisor = bottom.significand(), isLess = top.significand() < divisor;
  Expr rest = top.significand() << isLess.toInt(32), quotient = rest.like(0);
  for (uint32_t digit = 0; digit < digits; ++digit) {
    const Expr fits = rest >= divisor;
    quotient = (quotient | fits.to(rest.type())) << 1;
    rest = select(fits, rest - divisor, rest) << 1;
  }
  const Unrounded exact{withStickyBit(quotient, rest != 0), digits,
                        top.exponent - bottom.exponent - isLess.toInt(32)};
  const auto tamed = [](Expr value) {
    return select(isFiniteNonzero(value), withSignOf(value.like(1), value), value);
  };
  return select(isFiniteNonzero(x) && isFiniteNonzero(y),
                rounded(exact, hasSignBit(x) != hasSignBit(y), model, rounding),
                (tamed(x) / tamed(y)).to(model.type()));
}

// Digit by digit. `rest` is what the square lacks, over the value of the next digit.
Expr sqrt(Expr x, Rounding rounding) {
  const Expr model = x;
  x = widened(x);
  const uint32_t point = x.format().fractionBits + 1;
  const Decomposed parts = decompose(x);
  const Expr exponent = parts.exponent - 1;
  Expr rest = parts.significand() << ((exponent & 1) + 1), root = rest.like(0);
  for (uint32_t digit = 0; digit < model.format().fractionBits + 2; ++digit) {
    const uint64_t value = uint64_t{1} << (point - digit);
    const Expr trial = root | value, fits = rest >= trial;
    root = select(fits, root | value << 1, root);
    rest = select(fits, rest - trial, rest) << 1;
  }
  const Unrounded exact{withStickyBit(root, rest != 0), point + 1, exponent >> 1};
  const Expr result = select(isFiniteNonzero(x), rounded(exact, root < 0U, model, rounding), model);
  return select(isBelowZero(x), kNan, result);
}

}  // namespace spirula::soft_float
