// Apart from estimates in f32 that are then corrected, these use no float operation, so they can
// stand in for all of a format's.
#include <algorithm>
#include <cmath>

#include "emit/limbs.h"
#include "emit/soft_float.h"
#include "emit/unrounded.h"

namespace spirula::soft_float {
namespace {

using limbs::Limbs;

// How many bits of a quotient or a root an estimate in f32 is good for, if it is lowered by the
// margin, which is more than Vulkan lets it be too high.
constexpr uint32_t kEstimateBits = 18;
constexpr double kMargin = 1 - 0x1p-20;

Expr widened(Expr x) { return x.width() < 32 ? x.toFloat(32) : x; }
Expr hasInfiniteBits(Expr x) { return magnitudeBits(x) == infinityBits(x.format()); }
Expr isSpecial(Expr x) { return magnitudeBits(x) >= infinityBits(x.format()); }

// The significand, and below it whether anything was lost.
Expr withStickyBit(Expr significand, Expr isInexact) {
  return significand | isInexact.to(significand.type());
}

// Of these, the first that holds decides the result.
struct Cases {
  Expr isNan, isInfinite, isZero;
};

// The result of an operation on values like `model`.
Expr result(const Unrounded& x, const Cases& cases, Expr isNegative, Expr model,
            Rounding rounding) {
  const Encoding to{model.format()};
  const Expr finite = select(cases.isZero, 0, roundToBits(x, isNegative, to, rounding));
  const Expr magnitude = select(cases.isInfinite, infinityBits(to.format), finite);
  return fromBits(
      select(cases.isNan, encodeFloat(kNan, to.format), withSignBit(magnitude, isNegative, to)),
      model.type());
}

// Only one rounding makes -0 of terms that cancel.
Expr isZeroSumNegative(Expr isLeftNegative, Expr isRightNegative, Rounding rounding) {
  return rounding == Rounding::Downward ? isLeftNegative || isRightNegative
                                        : isLeftNegative && isRightNegative;
}

Limbs choose(Expr condition, const Limbs& ifTrue, const Limbs& ifFalse) {
  return {select(condition, ifTrue[0], ifFalse[0]), select(condition, ifTrue[1], ifFalse[1])};
}

// Of two significands. The leading one is the fourth or the third bit from the top.
Limbs wideProduct(const Unrounded& x, const Unrounded& y) {
  const uint32_t shift = x.significand.width() - 2 - x.point;
  const Expr left = x.significand << shift, right = y.significand << shift;
  return {left * right, builtin(ClOp::u_mul_hi, {left, right})};
}

// An unsigned integer of at most `bits` bits, as f32.
Expr estimateOf(Expr value, uint32_t bits) {
  const int dropped = std::max(0, static_cast<int>(bits) - 32);
  const Expr top = (value >> dropped).toInt(32).toFloat(32);
  return dropped == 0 ? top : top * std::ldexp(1.0, dropped);
}

Expr digitsOf(Expr estimate, Expr model) {
  return estimate.asUnsigned().toInt(32).to(model.type());
}

}  // namespace

Expr add(Expr x, Expr y, Rounding rounding) {
  const Expr model = x, swaps = magnitudeBits(x) < magnitudeBits(y);
  const Expr larger = widened(select(swaps, y, x)), smaller = widened(select(swaps, x, y));
  const Unrounded first = unpack(larger), second = unpack(smaller);
  // One bit is for the carry.
  const uint32_t width = larger.width(), shift = width - 4 - first.point;
  const Expr distance = lesser(first.exponent - second.exponent, width - 1);
  const Expr term = second.significand << shift, moved = term >> distance;
  const Expr aligned = withStickyBit(moved, (moved << distance) != term);
  const Expr subtracts = hasSignBit(x) != hasSignBit(y), lead = first.significand << shift;
  const Expr sum = select(subtracts, lead - aligned, lead + aligned);
  const Expr zeros = builtin(ClOp::clz, {sum | 1}).toInt(32) - 2;

  const Expr isNan = hasNanBits(larger) || (isSpecial(smaller) && subtracts), isZero = sum == 0;
  const Expr isNegative =
      select(isZero, isZeroSumNegative(hasSignBit(x), hasSignBit(y), rounding), hasSignBit(larger));
  return result({sum << zeros, width - 3, first.exponent + 1 - zeros},
                {isNan, isSpecial(larger), isZero}, isNegative, model, rounding);
}

Expr multiply(Expr x, Expr y, Rounding rounding) {
  const Expr model = x, swaps = magnitudeBits(x) < magnitudeBits(y);
  const Expr larger = widened(select(swaps, y, x)), smaller = widened(select(swaps, x, y));
  // If the larger is subnormal too, all of the product is lost anyway.
  const Unrounded first = unpack(larger), second = normalized(smaller);
  const uint32_t width = larger.width();
  const Limbs product = wideProduct(first, second);
  const Expr high = product[1], isLow = high < uint64_t{1} << (width - 3);
  const Unrounded exact{withStickyBit(select(isLow, high << 1, high), product[0] != 0), width - 3,
                        first.exponent + second.exponent + (!isLow).toInt(32)};
  const Expr isNan = hasNanBits(larger) || (isSpecial(larger) && hasZeroBits(smaller));
  return result(exact, {isNan, isSpecial(larger), hasZeroBits(smaller)},
                hasSignBit(x) != hasSignBit(y), model, rounding);
}

// Both terms are in fixed point, in two words whose top bits are for the sum's sign and carry.
Expr fma(Expr x, Expr y, Expr z, Rounding rounding) {
  const Expr model = x;
  x = widened(x);
  y = widened(y);
  z = widened(z);
  const uint32_t width = x.width();
  const Unrounded left = normalized(x), right = normalized(y), third = normalized(z);
  const Expr zero = left.significand.like(0), lacksProduct = hasZeroBits(x) || hasZeroBits(y);
  const Limbs product = wideProduct(left, right);
  const Limbs addend{zero, third.significand << (width - 3 - third.point)};

  const Expr scale = left.exponent + right.exponent + 1, gap = scale - third.exponent;
  const Expr productLeads = hasZeroBits(z) || (gap >= 0 && !lacksProduct);
  const Expr distance =
      lesser(builtin(ClOp::s_abs, {gap}), 2 * width - 1).asUnsigned().toInt(width);
  const Limbs large = choose(productLeads, product, addend);
  const Limbs small = choose(productLeads, addend, product);
  Limbs aligned = limbs::shiftRight(small, distance, Sign::Unsigned);
  aligned[0] = withStickyBit(aligned[0], !limbs::equal(limbs::shiftLeft(aligned, distance), small));

  const Expr isProductNegative = hasSignBit(x) != hasSignBit(y);
  const Expr subtracts = isProductNegative != hasSignBit(z);
  const Limbs total =
      choose(subtracts, limbs::subtract(large, aligned), limbs::add(large, aligned));
  const Limbs sum = choose(hasSignBit(total[1]), limbs::subtract({zero, zero}, total), total);

  const Expr isLow = sum[1] == 0;
  const Expr zeros =
      builtin(ClOp::clz, {select(isLow, sum[0] | 1, sum[1])}) + select(isLow, width, zero);
  const Limbs digits = limbs::shiftLeft(sum, zeros);
  const Unrounded exact{withStickyBit(digits[1] >> 2, ((digits[1] & 3) | digits[0]) != 0),
                        width - 3,
                        select(productLeads, scale, third.exponent) + 2 - zeros.toInt(32)};

  const Expr isProductSpecial = isSpecial(x) || isSpecial(y), isZero = (sum[0] | sum[1]) == 0;
  const Expr isNan = hasNanBits(x) || hasNanBits(y) || hasNanBits(z) ||
                     (isProductSpecial && (lacksProduct || (isSpecial(z) && subtracts)));
  const Expr isFiniteNegative =
      select(isZero, isZeroSumNegative(isProductNegative, hasSignBit(z), rounding),
             select(productLeads, isProductNegative, hasSignBit(z)) != hasSignBit(total[1]));
  const Expr isNegative = select(isSpecial(z), hasSignBit(z),
                                 select(isProductSpecial, isProductNegative, isFiniteNegative));
  return result(exact, {isNan, isProductSpecial || isSpecial(z), isZero}, isNegative, model,
                rounding);
}

// Long division, to one bit past the result's last. A digit may be one too low, which the next
// makes up for. The rest stays below twice the divisor, so what overflows on the way to it does not
// matter.
Expr divide(Expr x, Expr y, Rounding rounding) {
  const Expr model = x;
  x = widened(x);
  y = widened(y);
  const Unrounded top = normalized(x), bottom = normalized(y);
  const Expr divisor = bottom.significand | uint64_t{1} << bottom.point;
  const Expr isLess = top.significand < divisor;
  const Expr inverse = kMargin / estimateOf(divisor, top.point + 2);
  Expr rest = select(isLess, top.significand << 1, top.significand), quotient = rest.like(0);
  const uint32_t point = model.format().fractionBits + 1;
  for (uint32_t done = 0; done < point; done += kEstimateBits) {
    const auto bits = static_cast<int>(std::min(kEstimateBits, point - done));
    const Expr digit =
        digitsOf(estimateOf(rest, top.point + 2) * (inverse * std::ldexp(1.0, bits)), rest);
    quotient = (quotient << bits) + digit;
    rest = (rest << bits) - digit * divisor;
  }
  quotient = quotient + (rest >= divisor).to(rest.type());
  const Unrounded exact{withStickyBit(quotient << 1, rest != 0 && rest != divisor), point + 1,
                        top.exponent - bottom.exponent - isLess.toInt(32)};
  const Expr isInfinite = isSpecial(x) || hasZeroBits(y), isZero = hasZeroBits(x) || isSpecial(y);
  return result(exact,
                {hasNanBits(x) || hasNanBits(y) || (isInfinite && isZero), isInfinite, isZero},
                hasSignBit(x) != hasSignBit(y), model, rounding);
}

// Newton's method from below, with the slope fixed. The root is never as much as 3 too low.
Expr sqrt(Expr x, Rounding rounding) {
  const Expr model = x;
  x = widened(x);
  const Unrounded parts = normalized(x);
  const auto point = static_cast<int>(parts.point),
             wanted = static_cast<int>(model.format().fractionBits + 1);
  // From 1 up to 4.
  const Expr square = (parts.significand | uint64_t{1} << point) << (parts.exponent & 1);
  const Expr estimate = estimateOf(square, point + 2) * std::ldexp(1.0, -point);
  const Expr inverse = builtin(ClOp::rsqrt, {estimate}) * kMargin;

  // What the square of a root with `known` fraction bits lacks, with `scaleOf(known)` of them.
  const auto scaleOf = [&](int known) { return std::max(2 * known, point); };
  const auto restOf = [&](Expr root, int known) {
    return (square << (scaleOf(known) - point)) - (root * root << (scaleOf(known) - 2 * known));
  };
  int known = std::min(static_cast<int>(kEstimateBits), wanted);
  Expr root = digitsOf(estimate * inverse * std::ldexp(1.0, known), square);
  while (known < wanted) {
    const int bits = std::min({static_cast<int>(kEstimateBits), known - 1, wanted - known});
    const Expr rest = estimateOf(restOf(root, known), scaleOf(known) - known + 4);
    const double unit = std::ldexp(0.5, known + bits - scaleOf(known));
    root = (root << bits) + digitsOf(rest * (inverse * unit), square);
    known += bits;
  }
  const Expr next = restOf(root + 1, known), isLow = !hasSignBit(next);
  const Expr isInexact = select(isLow, next, restOf(root, known)) != 0;
  const Unrounded exact{withStickyBit(select(isLow, root + 1, root) << 1, isInexact),
                        static_cast<uint32_t>(known + 1), parts.exponent >> 1};
  return result(exact, {hasNanBits(x) || isBelowZero(x), hasInfiniteBits(x), hasZeroBits(x)},
                hasSignBit(x), model, rounding);
}

Expr roundToWhole(Expr x, Rounding rounding) {
  const FloatFormat format = x.format();
  const Expr bits = x.bits().asUnsigned(), exponent = unpack(x).exponent, isSmall = exponent < 0;
  const Expr fraction =
      bits.like(lowBits(format.fractionBits)) >> lesser(greater(exponent, 0), format.fractionBits);
  const Expr lost = bits & select(isSmall, lowBits(x.width() - 1), fraction), kept = bits ^ lost;
  const Expr unit = select(isSmall, encodeFloat(1, format), fraction + 1);
  const Expr half = select(isSmall, encodeFloat(0.5, format), unit >> 1);
  Expr goesOut = hasSignBit(x);
  switch (rounding) {
  case Rounding::TowardZero: return kept.reinterpret(x.type());
  case Rounding::Downward: break;
  case Rounding::Upward: goesOut = !goesOut; break;
  case Rounding::NearestAway: goesOut = lost >= half; break;
  case Rounding::NearestEven:
    goesOut = select((kept & unit) != 0, lost >= half, lost > half);
    break;
  }
  return select(goesOut && lost != 0, kept + unit, kept).reinterpret(x.type());
}

}  // namespace spirula::soft_float
