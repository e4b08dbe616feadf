#include <cmath>
#include <vector>

#include "passes/legalize/math/real.h"

namespace spirula::legalize::real {
namespace {

// Of the magnitudes.
struct Division {
  Expr rest;
  Expr quotient;  // Its low 32 bits.
};

enum class Quotient : uint8_t { Truncated, NearestEven };

// Long division of the significands. The remainder is NaN where C's is.
Division longDivision(Expr x, Expr y, Quotient kind) {
  Formula& f = x.formula();
  const uint32_t fractionBits = x.format().fractionBits;
  const Decomposed top = decompose(x), bottom = decompose(y);
  const Expr divisor = bottom.significand();
  const Expr isDefined = isFinite(x) && !isNan(y) && !hasZeroBits(y);
  const Expr divides = isDefined && magnitudeBits(x) >= magnitudeBits(y);
  const Expr rounds = select(divides, top.exponent - bottom.exponent, 0);
  divisor.id();
  const std::vector<Id> last = f.b.doWhile(
      {top.significand().id(), rounds.like(0).id(), rounds.id()}, [&](std::vector<Id>& carried) {
        const Expr rest = f(carried[0]), left = f(carried[2]), fits = rest >= divisor;
        carried = {(select(fits, rest - divisor, rest) << 1).id(),
                   (f(carried[1]) << 1 | fits.toInt(32)).id(), (left - 1).id()};
        return (left != 0).id();
      });
  Expr twiceRest = f(last[0], Sign::Signed), quotient = select(divides, f(last[1]), 0),
       whole = abs(x);
  // This step is in integers too, since the rest before it may be subnormal.
  if (kind == Quotient::NearestEven) {
    const Expr isPastHalf = twiceRest + (quotient & 1).to(divisor.type()) > divisor;
    const Expr roundsUp = select(divides, isPastHalf, isDefined && whole + whole > abs(y));
    twiceRest = select(roundsUp, twiceRest - (divisor << 1), twiceRest);
    whole = select(roundsUp, whole - abs(y), whole);
    quotient = quotient + roundsUp.toInt(32);
  }
  const Expr rest = builtin(
      ClOp::ldexp, {twiceRest.to(x.type()), bottom.exponent - static_cast<int>(fractionBits + 2)});
  return {select(divides, rest, select(isDefined, whole, kNan)), quotient};
}

}  // namespace

Expr upperHalf(Expr x) {
  return (x.bits() & ~lowBits((x.format().fractionBits + 2) / 2)).reinterpret(x.type());
}

Expr polynomial(Expr x, int terms, FunctionRef<double(int)> coefficient) {
  Expr sum = x.like(coefficient(terms - 1));
  for (int k = terms - 2; k >= 0; --k) sum = mad(sum, x, coefficient(k));
  return sum;
}

Expr polynomial(Expr x, std::span<const double> coefficients) {
  return polynomial(x, static_cast<int>(coefficients.size()),
                    [&](int k) { return coefficients[k]; });
}

double factorial(int n) {
  double product = 1;
  for (int factor = 2; factor <= n; ++factor) product *= factor;
  return product;
}

// The largest factor comes last, so only one product can round.
Expr ldexp(Expr x, Expr exponent) {
  const int bias = exponentBias(x.format());
  const auto fit = [&](Expr n) { return builtin(ClOp::s_clamp, {n, 1 - bias, bias}); };
  const Expr third = fit(exponent), second = fit(exponent - third);
  for (const Expr& step : {fit(exponent - third - second), second, third}) {
    x = x * powerOfTwo(step, x);
  }
  return x;
}

Expr nextafter(Expr x, Expr y) {
  const Expr from = rankOf(x), to = rankOf(y), bits = x.bits();
  const Expr moved = select((from < to) == (from > 0), bits + 1, bits - 1);
  const Expr next = select(from == 0, withSignOf(bits.like(1), y), moved).reinterpret(x.type());
  return select(isNan(x) || isNan(y), kNan, select(from == to, y, next));
}

// A power of two brings the squares into range.
Expr hypot(Expr x, Expr y) {
  const int shift = exponentBias(x.format()) * 3 / 4;
  const double up = std::ldexp(1.0, shift), limit = std::ldexp(1.0, shift / 2);
  const Expr size = abs(x) + abs(y), isLarge = size > limit, isSmall = size < 1 / limit;
  const auto factor = [&](double ifSmall) {
    return select(isLarge, 1 / ifSmall, select(isSmall, x.like(ifSmall), 1));
  };
  const Expr scale = factor(up), a = x * scale, b = y * scale;
  return select(isInf(x) || isInf(y), kInfinity, sqrt(mad(a, a, b * b)) * factor(1 / up));
}

Expr cbrt(Expr x) {
  const Decomposed parts = decompose(x);
  const Expr third = parts.exponent / 3;
  const Expr reduced = parts.fraction * powerOfTwo(parts.exponent - third * 3, x);
  const Expr logarithm = builtin(ClOp::native_log2, {reduced.toFloat(32)});
  Expr root = builtin(ClOp::native_exp2, {logarithm * (1.0 / 3)}).to(x.type());
  for (int round = isDouble(x) ? 2 : 1; round > 0; --round) {
    const Expr square = root * root;
    root = mad(roughQuotient(mad(-square, root, reduced), square), 1.0 / 3, root);
  }
  return select(isFiniteNonzero(x), withSignOf(root * powerOfTwo(third, x), x), x);
}

Expr fmod(Expr x, Expr y) { return withSignOf(longDivision(x, y, Quotient::Truncated).rest, x); }

Expr remainder(Expr x, Expr y) {
  return timesSignOf(longDivision(x, y, Quotient::NearestEven).rest, x);
}

Expr remainderQuotient(Expr x, Expr y) {
  const Expr size = longDivision(x, y, Quotient::NearestEven).quotient & 0x7f;
  return select(hasSignBit(x) == hasSignBit(y), size, -size);
}

}  // namespace spirula::legalize::real
