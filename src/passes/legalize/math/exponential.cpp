// On the range that reduction leaves, f32 has fitted polynomials and f64 has Taylor's.
#include <cmath>
#include <numbers>

#include "passes/legalize/math/constants.h"
#include "passes/legalize/math/real.h"

namespace spirula::legalize::real {
namespace {

using std::numbers::ln2;
using std::numbers::log2e;

// The first term, times the exponent of any float, is exact.
const double* ln2Terms(Expr model) { return isDouble(model) ? kLn2Double : kLn2Single; }

// Beyond this, exp is zero or infinite with room to spare.
double expLimit(Expr model) { return isDouble(model) ? 760 : 110; }

// exp(r) - 1, for r up to ln(2) / 2 either way.
Expr expm1Near0(Expr r) {
  const Expr rest = isDouble(r) ? polynomial(r, 12, [](int k) { return 1 / factorial(k + 2); })
                                : polynomial(r, kExpSingle);
  return mad(r * r, rest, r);
}

struct Reduced {
  Expr steps;  // Of ln 2, as a signed i32.
  Expr rest;
};

// A term that is a C++ number is zero.
Expr plusTerm(Expr sum, Expr term) { return term.isNumber() ? sum : sum + term; }

Reduced reduce(Expr high, Expr low) {
  const double* ln2Parts = ln2Terms(high);
  const Expr steps = builtin(ClOp::rint, {plusTerm(high, low) * log2e});
  const Expr near = mad(steps, -ln2Parts[0], high);
  return {steps.asSigned().toInt(32),
          low.isNumber() ? mad(steps, -ln2Parts[1], near) : near + mad(steps, -ln2Parts[1], low)};
}

// (1 + expm1(rest)) times 2 to the power `steps`, which may be twice the normal range.
Expr rebuild(Expr rest, Expr steps, Expr argument, double limit) {
  const Expr half = steps >> 1;
  const Expr scaled = (1 + expm1Near0(rest)) * powerOfTwo(half, rest);
  const Expr result = scaled * powerOfTwo(steps - half, rest);
  return select(argument > limit, kInfinity, select(argument < -limit, 0, result));
}

// x is 2 to the power `exponent`, times 1 + `offset`, which is between sqrt(1/2) and sqrt(2).
struct NearOne {
  Expr exponent;
  Expr offset;
};

NearOne nearOne(Expr x) {
  const Decomposed parts = decompose(x, std::numbers::sqrt2 / 2);
  return {parts.exponent.to(x.type()), parts.fraction - 1};
}

// With s = f / (2 + f), log(1 + f) is 2s plus s times this.
Expr logSeries(Expr s, int extraTerms = 0) {
  const Expr square = s * s;
  const int terms = (isDouble(s) ? 10 : 4) + extraTerms;
  return square * polynomial(square, terms, [](int k) { return 2.0 / (2 * k + 3); });
}

// log(1 + f) - f.
Expr logTail(Expr f) {
  if (!isDouble(f)) return f * f * polynomial(f, kLogSingle);
  const Expr s = roughQuotient(f, 2 + f);
  return s * (logSeries(s) - f);
}

Expr naturalLog(const NearOne& parts, Expr correction) {
  const double* ln2Parts = ln2Terms(parts.offset);
  const Expr tail = mad(parts.exponent, ln2Parts[1], plusTerm(logTail(parts.offset), correction));
  return mad(parts.exponent, ln2Parts[0], parts.offset + tail);
}

// `value` where the logarithm of x is finite.
Expr logCases(Expr x, Expr value) {
  const Expr special = select(hasZeroBits(x), -kInfinity, select(hasSignBit(x), kNan, x));
  return select(x.bits() - 1 < infinityBits(x.format()) - 1, value, special);
}

// A number as half a significand, and a small rest.
struct Sum {
  Expr high;
  Expr low;
};

Sum halves(Expr x) {
  const Expr high = upperHalf(x);
  return {high, x - high};
}

// The logarithm of a finite magnitude, with several more bits than a float has.
Sum preciseLog(Expr x) {
  const auto [exponent, offset] = nearOne(x);
  const Expr divisor = 2 + offset, inverse = roughQuotient(1, divisor);
  const Expr divisorHigh = upperHalf(divisor), divisorLow = offset - (divisorHigh - 2);
  const Expr high = upperHalf(offset * inverse);
  const Expr low = ((offset - high * divisorHigh) - high * divisorLow) * inverse;
  const Expr s = high + low;
  const double* ln2Parts = ln2Terms(x);
  const Expr whole = exponent * ln2Parts[0], leading = high + high;
  const Expr small = low + low + exponent * ln2Parts[1], series = s * logSeries(s, 1);
  const Expr top = upperHalf(whole + leading + (small + series));
  return {top, (((whole - top) + leading) + series) + small};
}

// The magnitude of x to the power y, where y is neither zero nor NaN. `parts` sum to it.
Expr powerOfMagnitude(Expr x, Expr y, const Sum& parts) {
  const Sum logarithm = preciseLog(x);
  const Expr size = abs(x);
  const Expr general =
      expOfSum(parts.high * logarithm.high, parts.low * logarithm.high + y * logarithm.low);
  const Expr extreme = select((size > 1) != hasSignBit(y), x.like(kInfinity), 0);
  const Expr isExtreme = hasZeroBits(x) || isInf(x) || isInf(y);
  return select(size == 1 || isNan(x), size, select(isExtreme, extreme, general));
}

Expr negateIf(Expr condition, Expr value) { return select(condition, -value, value); }

}  // namespace

Expr expOfSum(Expr high, Expr low, int scale) {
  const Reduced reduced = reduce(high, low);
  return rebuild(reduced.rest, reduced.steps + scale, high, expLimit(high));
}

Expr exp(Expr x) { return expOfSum(x, 0); }

Expr exp2(Expr x) {
  const Expr steps = builtin(ClOp::rint, {x});
  return rebuild((x - steps) * ln2, steps.asSigned().toInt(32), x, expLimit(x) * log2e);
}

Expr exp10(Expr x) {
  const Sum parts = halves(x);
  return expOfSum(parts.high * kLn10[0], parts.low * kLn10[0] + x * kLn10[1]);
}

// Half of the result is made first, since the power of two alone may overflow.
Expr expm1(Expr x) {
  const Reduced reduced = reduce(x, 0);
  const Expr scale = powerOfTwo(reduced.steps - 1, x);
  const Expr half = scale * expm1Near0(reduced.rest) + (scale - 0.5);
  const Expr overflows = x > (exponentBias(x.format()) + 1.25) * ln2;
  return select(abs(x) < 0x1p-60, x,
                select(x < -40, -1, select(overflows, kInfinity, half + half)));
}

Expr log(Expr x) { return logCases(x, naturalLog(nearOne(x), 0)); }

Expr log2(Expr x) {
  const NearOne parts = nearOne(x);
  return logCases(x, mad(parts.offset + logTail(parts.offset), log2e, parts.exponent));
}

Expr log10(Expr x) {
  const Sum logarithm = preciseLog(x);
  constexpr double kHigh = 0x1.bccp-2, kLow = std::numbers::log10e - kHigh;
  const Expr small = logarithm.high * kLow + logarithm.low * std::numbers::log10e;
  return logCases(x, logarithm.high * kHigh + small);
}

// What rounding takes from 1 + x comes back through the derivative.
Expr log1p(Expr x) {
  const Expr sum = 1 + x;
  const Expr correction = (x - (sum - 1)) / sum;
  return select(sum == 1, x, logCases(sum, naturalLog(nearOne(sum), correction)));
}

Expr pow(Expr x, Expr y) {
  const auto isWhole = [](Expr value) { return builtin(ClOp::trunc, {value}) == value; };
  const Expr isInteger = isWhole(y) && abs(y) >= 1, isOdd = isInteger && !isWhole(y * 0.5);
  const Expr result = negateIf(isOdd && hasSignBit(x), powerOfMagnitude(x, y, halves(y)));
  const Expr isUndefined = isNan(y) || (isBelowZero(x) && !isInf(x) && !isInteger);
  return select(hasZeroBits(y) || x == 1, 1, select(isUndefined, kNan, result));
}

Expr powr(Expr x, Expr y) {
  const Expr isIndefinite =
      (hasZeroBits(y) && (hasZeroBits(x) || isInf(x))) || (x == 1 && isInf(y));
  return select(isBelowZero(x) || isNan(x) || isNan(y) || isIndefinite, kNan,
                builtin(ClOp::pow, {abs(x), y}));
}

// An f32 cannot hold every exponent, but two can.
Expr pown(Expr x, Expr n) {
  const Expr count = builtin(ClOp::s_abs, {n}).asUnsigned(), high = upperHalf(count.to(x.type()));
  const Expr low = (count - high.asUnsigned().toInt(32)).asSigned().to(x.type());
  const Expr size =
      powerOfMagnitude(x, n.to(x.type()), {negateIf(n < 0, high), negateIf(n < 0, low)});
  return select(n == 0, 1, negateIf((n & 1) != 0 && hasSignBit(x), size));
}

Expr rootn(Expr x, Expr n) {
  const Expr degree = n.to(x.type()), y = roughQuotient(1, degree), high = upperHalf(y);
  const Expr size = powerOfMagnitude(x, y, {high, mad(-high, degree, 1) * y});
  const Expr isOdd = (n & 1) != 0;
  return select(n == 0 || (isBelowZero(x) && !isOdd), kNan, negateIf(isOdd && hasSignBit(x), size));
}

Expr sinh(Expr x) {
  const Expr size = abs(x), grown = builtin(ClOp::expm1, {size});
  return copySign(
      select(size > 40, expOfSum(size, 0, -1), 0.5 * (grown + closeQuotient(grown, grown + 1))), x);
}

Expr cosh(Expr x) {
  const Expr half = expOfSum(abs(x), 0, -1);
  return half + 0.25 / half;
}

Expr tanh(Expr x) {
  const Expr size = abs(x);
  if (isDouble(x)) {
    const Expr grown = builtin(ClOp::expm1, {size + size});
    return copySign(select(size > 20, 1, closeQuotient(grown, grown + 2)), x);
  }
  // A convergent of Lambert's continued fraction, less x.
  const Expr square = x * x;
  const Expr divisor = mad(mad(square, 15.0 / 14, 30), square, 67.5);
  const Expr small = mad(-size, roughQuotient(square * (square + 22.5), divisor), size);
  const Expr large = 1 - roughQuotient(2, builtin(ClOp::exp, {size + size}) + 1);
  return withSignOf(select(size < 0.75, small, select(size > 10, 1, large)), x);
}

namespace {

// log(1 + `argument`), or where that would overflow, its limit log(2x).
Expr inverseHyperbolic(Expr x, Expr argument) {
  const Expr isLarge = x > 0x1p28;
  const Expr logarithm = builtin(ClOp::log1p, {select(isLarge, x, argument)});
  return select(isLarge, logarithm + ln2 - 1 / x, logarithm);
}

}  // namespace

Expr asinh(Expr x) {
  const Expr size = abs(x), square = x * x;
  return copySign(inverseHyperbolic(size, size + closeQuotient(square, 1 + closeRoot(1 + square))),
                  x);
}

Expr acosh(Expr x) {
  const Expr above = x - 1;
  return select(x < 1, kNan, inverseHyperbolic(x, above + closeRoot(above * (above + 2))));
}

Expr atanh(Expr x) {
  const Expr size = abs(x);
  const Expr general = 0.5 * builtin(ClOp::log1p, {closeQuotient(size + size, 1 - size)});
  return copySign(select(size > 1, kNan, select(size == 1, kInfinity, general)), x);
}

}  // namespace spirula::legalize::real
