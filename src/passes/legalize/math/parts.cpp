#include <cmath>
#include <vector>

#include "passes/legalize/math/real.h"

namespace spirula::legalize::real {
namespace {

struct Division {
  Expr rest;      // Of the magnitudes, and less than the divisor.
  Expr quotient;  // Its low 32 bits.
};

// Long division of the significands. The remainder is NaN where C's is.
Division divide(Expr x, Expr y) {
  Formula& f = x.formula();
  const uint32_t fractionBits = x.format().fractionBits;
  const auto significand = [&](Expr fraction) {
    return (fraction.bits() & lowBits(fractionBits)) | uint64_t{1} << fractionBits;
  };
  const Decomposed top = decompose(x), bottom = decompose(y);
  const Expr divisor = significand(bottom.fraction);
  const Expr isDefined = isFinite(x) && abs(y) > 0, divides = isDefined && abs(x) >= abs(y);
  const Expr rounds = select(divides, top.exponent - bottom.exponent, 0);
  divisor.id();
  const std::vector<Id> last =
      f.b.doWhile({significand(top.fraction).id(), rounds.like(0).id(), rounds.id()},
                  [&](std::vector<Id>& carried) {
                    const Expr rest = f(carried[0]), left = f(carried[2]), fits = rest >= divisor;
                    carried = {(select(fits, rest - divisor, rest) << 1).id(),
                               (f(carried[1]) << 1 | fits.toInt(32)).id(), (left - 1).id()};
                    return (left != 0).id();
                  });
  const Expr rest = builtin(
      ClOp::ldexp, {f(last[0]).to(x.type()), bottom.exponent - static_cast<int>(fractionBits + 2)});
  return {select(divides, rest, select(isDefined, abs(x), kNan)), select(divides, f(last[1]), 0)};
}

Expr isNearerNext(const Division& division, Expr y) {
  const Expr other = exact(abs(y) - division.rest);
  return other < division.rest || (other == division.rest && (division.quotient & 1) != 0);
}

}  // namespace

Expr withSignOf(Expr magnitude, Expr sign) {
  return (magnitude.bits() | (sign.bits() & sign.bits().topBit())).reinterpret(magnitude.type());
}

Expr copySign(Expr magnitude, Expr sign) {
  const Expr cleared = magnitude.bits() & lowBits(magnitude.width() - 1);
  return withSignOf(cleared, sign).reinterpret(magnitude.type());
}

Expr upperHalf(Expr x) {
  return (x.bits() & ~lowBits((x.format().fractionBits + 2) / 2)).reinterpret(x.type());
}

Expr powerOfTwo(Expr exponent, Expr model) {
  const Expr field = (exponent + exponentBias(model.format())).asUnsigned().toInt(model.width());
  return (field << model.format().fractionBits).reinterpret(model.type());
}

Expr polynomial(Expr x, int terms, FunctionRef<double(int)> coefficient) {
  Expr sum = x.like(coefficient(terms - 1));
  for (int k = terms - 2; k >= 0; --k) sum = builtin(ClOp::mad, {sum, x, coefficient(k)});
  return sum;
}

double factorial(int n) {
  double product = 1;
  for (int factor = 2; factor <= n; ++factor) product *= factor;
  return product;
}

Decomposed decompose(Expr x) {
  const FloatFormat format = x.format();
  const int bias = exponentBias(format), boost = static_cast<int>(format.fractionBits);
  const Expr size = abs(x), isSubnormal = size < std::ldexp(1.0, 1 - bias);
  const Expr bits = select(isSubnormal, size * std::ldexp(1.0, boost), size).bits();
  const Expr field = (bits >> format.fractionBits).toInt(32).asSigned();
  return {((bits & lowBits(format.fractionBits)) | encodeFloat(0.5, format)).reinterpret(x.type()),
          field - select(isSubnormal, field.like(bias - 1 + boost), bias - 1)};
}

// The largest factor comes last, so only one product can round.
Expr ldexp(Expr x, Expr exponent) {
  const int bias = exponentBias(x.format());
  const auto fit = [&](Expr n) { return builtin(ClOp::s_clamp, {n, 1 - bias, bias}); };
  const Expr third = fit(exponent), second = fit(exponent - third);
  for (const Expr& step : {fit(exponent - third - second), second, third}) {
    x = exact(x * powerOfTwo(step, x));
  }
  return x;
}

Expr nextafter(Expr x, Expr y) {
  // As signed integers, these are in the order of the floats, and both zeros are 0.
  const auto rank = [](Expr value) {
    const Expr size = (value.bits() & lowBits(value.width() - 1)).asSigned();
    return select(hasSignBit(value), -size, size);
  };
  const Expr from = rank(x), to = rank(y), bits = x.bits();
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
  const Expr scale = factor(up), a = exact(x * scale), b = exact(y * scale);
  return select(isInf(x) || isInf(y), kInfinity, sqrt(a * a + b * b) * factor(1 / up));
}

Expr cbrt(Expr x) {
  const Decomposed parts = decompose(x);
  const Expr third = parts.exponent / 3;
  const Expr reduced = parts.fraction * powerOfTwo(parts.exponent - third * 3, x);
  const Expr logarithm = builtin(ClOp::log2, {reduced.toFloat(32)});
  Expr root = builtin(ClOp::exp2, {logarithm * (1.0 / 3)}).to(x.type());
  for (int round = isDouble(x) ? 2 : 1; round > 0; --round) {
    root = root - exact(root - reduced / (root * root)) * (1.0 / 3);
  }
  return select(isFinite(x) && x != 0, withSignOf(root * powerOfTwo(third, x), x), x);
}

// The product is exact. An inexact sum goes to whichever neighbour is odd.
Expr narrowFma(Expr x, Expr y, Expr z) {
  const Expr product = exact(x * y), sum = exact(product + z), seen = exact(sum - product);
  const Expr error = exact(exact(product - exact(sum - seen)) + exact(z - seen));
  const Expr bits = sum.bits();
  const Expr odd = select(hasSignBit(error) == hasSignBit(sum), bits, bits - 1) | 1;
  return select(abs(error) > 0, odd.reinterpret(x.type()), sum);
}

Expr fmod(Expr x, Expr y) { return withSignOf(divide(x, y).rest, x); }

Expr remainder(Expr x, Expr y) {
  const Division division = divide(x, y);
  const Expr rest = select(isNearerNext(division, y), division.rest - abs(y), division.rest);
  return (rest.bits() ^ (x.bits() & x.bits().topBit())).reinterpret(x.type());
}

Expr remainderQuotient(Expr x, Expr y) {
  const Division division = divide(x, y);
  const Expr size = (division.quotient + isNearerNext(division, y).toInt(32)) & 0x7f;
  return select(hasSignBit(x) == hasSignBit(y), size, -size);
}

}  // namespace spirula::legalize::real
