// All polynomials here are Taylor's, on a range that reduction has made small.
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
  const Expr rest = polynomial(r, isDouble(r) ? 12 : 6, [](int k) { return 1 / factorial(k + 2); });
  return builtin(ClOp::mad, {r * r, rest, r});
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
  const Expr tail = steps * -ln2Parts[1];
  return {steps.asSigned().toInt(32),
          exact(exact(high - steps * ln2Parts[0]) + plusTerm(tail, low))};
}

// (1 + expm1(rest)) times 2 to the power `steps`, which may be twice the normal range.
Expr rebuild(Expr rest, Expr steps, Expr argument, double limit) {
  const Expr half = steps >> 1;
  const Expr scaled = exact((1 + expm1Near0(rest)) * powerOfTwo(half, rest));
  const Expr result = exact(scaled * powerOfTwo(steps - half, rest));
  return select(argument > limit, kInfinity, select(argument < -limit, 0, result));
}

// x is 2 to the power `exponent`, times 1 + `offset`, which is between sqrt(1/2) and sqrt(2).
struct NearOne {
  Expr exponent;
  Expr offset;
};

NearOne nearOne(Expr x) {
  const Decomposed parts = decompose(x);
  const Expr isLow = parts.fraction < std::numbers::sqrt2 / 2;
  return {select(isLow, parts.exponent - 1, parts.exponent).to(x.type()),
          exact(select(isLow, parts.fraction + parts.fraction, parts.fraction) - 1)};
}

// With s = f / (2 + f), log(1 + f) is 2s plus s times this.
Expr logSeries(Expr s, int extraTerms = 0) {
  const Expr square = s * s;
  const int terms = (isDouble(s) ? 10 : 4) + extraTerms;
  return square * polynomial(square, terms, [](int k) { return 2.0 / (2 * k + 3); });
}

Expr log1pNear0(Expr offset) {
  const Expr s = offset / (2 + offset);
  return exact(offset - s * exact(offset - logSeries(s)));
}

Expr naturalLog(const NearOne& parts, Expr correction) {
  const double* ln2Parts = ln2Terms(parts.offset);
  const Expr tail = parts.exponent * ln2Parts[1];
  const Expr small = exact(log1pNear0(parts.offset) + plusTerm(tail, correction));
  return exact(parts.exponent * ln2Parts[0] + small);
}

// `value` where the logarithm of x is finite.
Expr logCases(Expr x, Expr value) {
  const Expr special = select(x == 0, -kInfinity, select(x < 0, kNan, x));
  return select(x > 0 && x < kInfinity, value, special);
}

// A number as half a significand, and a small rest.
struct Sum {
  Expr high;
  Expr low;
};

Sum halves(Expr x) {
  const Expr high = upperHalf(x);
  return {high, exact(x - high)};
}

// The logarithm of a finite magnitude, with several more bits than a float has.
Sum preciseLog(Expr x) {
  const auto [exponent, offset] = nearOne(x);
  const Expr divisor = exact(2 + offset), inverse = 1 / divisor;
  const Expr divisorHigh = upperHalf(divisor), divisorLow = exact(offset - exact(divisorHigh - 2));
  const Expr high = upperHalf(offset * inverse);
  const Expr low = exact(exact(offset - high * divisorHigh) - high * divisorLow) * inverse;
  const Expr s = exact(high + low);
  const double* ln2Parts = ln2Terms(x);
  const Expr whole = exponent * ln2Parts[0], leading = high + high;
  const Expr small = low + low + exponent * ln2Parts[1], series = s * logSeries(s, 1);
  const Expr top = upperHalf(whole + leading + (small + series));
  return {top, exact(exact(exact(exact(whole - top) + leading) + series) + small)};
}

// The magnitude of x to the power y, where y is neither zero nor NaN. `parts` sum to it.
Expr powerOfMagnitude(Expr x, Expr y, const Sum& parts) {
  const Sum logarithm = preciseLog(x);
  const Expr size = abs(x);
  const Expr general =
      expOfSum(exact(parts.high * logarithm.high), parts.low * logarithm.high + y * logarithm.low);
  const Expr extreme = select((size > 1) == (y > 0), x.like(kInfinity), 0);
  const Expr isExtreme = size == 0 || isInf(x) || isInf(y);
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
  return rebuild(exact(x - steps) * ln2, steps.asSigned().toInt(32), x, expLimit(x) * log2e);
}

Expr exp10(Expr x) {
  const Sum parts = halves(x);
  return expOfSum(exact(parts.high * kLn10[0]), parts.low * kLn10[0] + x * kLn10[1]);
}

// Half of the result is made first, since the power of two alone may overflow.
Expr expm1(Expr x) {
  const Reduced reduced = reduce(x, 0);
  const Expr scale = powerOfTwo(reduced.steps - 1, x);
  const Expr half = exact(scale * expm1Near0(reduced.rest) + exact(scale - 0.5));
  const Expr overflows = x > (exponentBias(x.format()) + 1.25) * ln2;
  return select(abs(x) < 0x1p-60, x,
                select(x < -40, -1, select(overflows, kInfinity, half + half)));
}

Expr log(Expr x) { return logCases(x, naturalLog(nearOne(x), 0)); }

Expr log2(Expr x) {
  const NearOne parts = nearOne(x);
  return logCases(x, parts.exponent + log1pNear0(parts.offset) * log2e);
}

Expr log10(Expr x) {
  const Sum logarithm = preciseLog(x);
  constexpr double kHigh = 0x1.bccp-2, kLow = std::numbers::log10e - kHigh;
  const Expr small = logarithm.high * kLow + logarithm.low * std::numbers::log10e;
  return logCases(x, exact(logarithm.high * kHigh + small));
}

// What rounding takes from 1 + x comes back through the derivative.
Expr log1p(Expr x) {
  const Expr sum = exact(1 + x);
  const Expr correction = exact(x - exact(sum - 1)) / sum;
  return select(sum == 1, x, logCases(sum, naturalLog(nearOne(sum), correction)));
}

Expr pow(Expr x, Expr y) {
  const auto isWhole = [](Expr value) { return builtin(ClOp::trunc, {value}) == value; };
  const Expr isInteger = isWhole(y), isOdd = isInteger && !isWhole(y * 0.5);
  const Expr result = negateIf(isOdd && hasSignBit(x), powerOfMagnitude(x, y, halves(y)));
  const Expr isUndefined = isNan(y) || (x < 0 && x > -kInfinity && !isInteger);
  return select(y == 0 || x == 1, 1, select(isUndefined, kNan, result));
}

Expr powr(Expr x, Expr y) {
  const Expr isIndefinite = (y == 0 && (x == 0 || isInf(x))) || (x == 1 && isInf(y));
  return select(x >= 0 && !isNan(y) && !isIndefinite, builtin(ClOp::pow, {abs(x), y}), kNan);
}

Expr pown(Expr x, Expr n) {
  const Expr size = builtin(ClOp::pow, {abs(x), n.to(x.type())});
  return negateIf((n & 1) != 0 && hasSignBit(x), size);
}

Expr rootn(Expr x, Expr n) {
  const Expr degree = n.to(x.type()), y = 1 / degree, high = upperHalf(y);
  const Expr size = powerOfMagnitude(x, y, {high, exact(1 - high * degree) * y});
  const Expr isOdd = (n & 1) != 0;
  return select(n == 0 || (x < 0 && !isOdd), kNan, negateIf(isOdd && hasSignBit(x), size));
}

Expr sinh(Expr x) {
  const Expr size = abs(x), grown = builtin(ClOp::expm1, {size});
  return copySign(select(size > 40, expOfSum(size, 0, -1), 0.5 * (grown + grown / (grown + 1))), x);
}

Expr cosh(Expr x) {
  const Expr half = expOfSum(abs(x), 0, -1);
  return half + 0.25 / half;
}

Expr tanh(Expr x) {
  const Expr size = abs(x);
  if (isDouble(x)) {
    const Expr grown = builtin(ClOp::expm1, {size + size});
    return copySign(select(size > 20, 1, grown / (grown + 2)), x);
  }
  // A convergent of Lambert's continued fraction, less x.
  const Expr square = x * x;
  const Expr divisor =
      builtin(ClOp::mad, {builtin(ClOp::mad, {square, 15.0 / 14, 30}), square, 67.5});
  const Expr small = x * (1 - square * (square + 22.5) / divisor);
  const Expr large = 1 - 2 / (builtin(ClOp::exp, {size + size}) + 1);
  return select(size < 0.75, small, large * glsl(GlslOp::FSign, {x}));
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
  return copySign(inverseHyperbolic(size, size + square / (1 + sqrt(1 + square))), x);
}

Expr acosh(Expr x) {
  const Expr above = exact(x - 1);
  return select(x < 1, kNan, inverseHyperbolic(x, above + sqrt(above * (above + 2))));
}

Expr atanh(Expr x) {
  const Expr size = abs(x);
  return copySign(0.5 * builtin(ClOp::log1p, {(size + size) / exact(1 - size)}), x);
}

}  // namespace spirula::legalize::real
