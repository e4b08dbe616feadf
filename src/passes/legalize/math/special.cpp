#include <cmath>
#include <numbers>
#include <span>

#include "passes/legalize/math/constants.h"
#include "passes/legalize/math/real.h"

namespace spirula::legalize::real {
namespace {

using std::numbers::pi;

// Where erfc of a larger number is zero, and the fit ends.
double erfcLimit(Expr model) { return isDouble(model) ? 27.5 : 10.5; }

// exp(x^2) erfc(x), for x from zero to the limit.
Expr scaledErfc(Expr x) {
  const std::span<const double> fit =
      isDouble(x) ? std::span<const double>(kErfcDouble) : kErfcSingle;
  const int pivot = isDouble(x) ? 4 : 2;
  const Expr u = roughQuotient(x - pivot, x + pivot);
  return roughQuotient(polynomial(u, fit), 1 + x + x);
}

// Stirling's series is good enough from here on.
constexpr int kShift = 8;

// The gamma function of x is that of `argument`, over `divisor`.
struct Shifted {
  Expr argument;
  Expr divisor;
  Expr error;  // What rounding took from the argument.
};

Shifted shiftUp(Expr x) {
  Expr product = x;
  for (int step = 1; step < kShift; ++step) product = product * (x + step);
  const Expr isLow = x < kShift, moved = x + kShift;
  return {select(isLow, moved, x), select(isLow, product, 1),
          select(isLow, x - (moved - kShift), 0)};
}

// log gamma(x) - (x - 1/2) log x + x - log(2 pi) / 2.
Expr stirlingSeries(Expr x) {
  constexpr double kBernoulli[] = {1.0 / 6,       -1.0 / 30, 1.0 / 42,      -1.0 / 30,    5.0 / 66,
                                   -691.0 / 2730, 7.0 / 6,   -3617.0 / 510, 43867.0 / 798};
  const Expr inverse = 1 / x;
  return inverse * polynomial(inverse * inverse, isDouble(x) ? 9 : 3,
                              [&](int k) { return kBernoulli[k] / ((2 * k + 2) * (2 * k + 1)); });
}

// The gamma function of such a number is its inverse.
Expr isTiny(Expr x) { return abs(x) < (isDouble(x) ? 0x1p-56 : 0x1p-27); }

}  // namespace

Expr erf(Expr x) {
  const Expr size = abs(x), square = x * x;
  const Expr small = size * polynomial(square, isDouble(x) ? 13 : 6, [](int k) {
                       const double sign = k % 2 == 0 ? 2 : -2;
                       return sign * std::numbers::inv_sqrtpi / (factorial(k) * (2 * k + 1));
                     });
  const Expr capped = builtin(ClOp::fmin, {size, erfcLimit(x)});
  const Expr large = 1 - builtin(ClOp::exp, {-square}) * scaledErfc(capped);
  return copySign(select(size < 0.5, small, large), x);
}

Expr erfc(Expr x) {
  const Expr size = lesser(x.like(erfcLimit(x)), abs(x)), high = upperHalf(size);
  const Expr tail = expOfSum(-(high * high), (high - size) * (high + size)) * scaledErfc(size);
  return select(x < 0, 2 - tail, tail);
}

// A negative number is reflected. The power comes in two halves, neither of which overflows.
Expr tgamma(Expr x) {
  const Shifted shifted = shiftUp(lesser(x.like(isDouble(x) ? 200 : 45), abs(x)));
  const Expr z = shifted.argument, root = builtin(ClOp::pow, {z, z * 0.5 - 0.25});
  const Expr small = stirlingSeries(z) + shifted.error * 2.4;  // About the digamma function.
  const Expr rest = (root * expOfSum(-z, small)) * std::sqrt(2 * pi) / shifted.divisor;
  const Expr isWhole = builtin(ClOp::trunc, {x}) == x;
  const Expr positive = rest * root;
  const Expr negative = (pi / (builtin(ClOp::sinpi, {x}) * abs(x) * rest)) / root;
  const Expr whole = select(x < 0, kNan, builtin(ClOp::rint, {positive}));
  return select(isTiny(x), 1 / x, select(isWhole, whole, select(x < 0, negative, positive)));
}

Expr lgamma(Expr x) {
  const Expr size = abs(x);
  const Shifted shifted = shiftUp(size);
  const Expr z = shifted.argument;
  const Expr general = (z - 0.5) * (log(z) - 1) + (stirlingSeries(z) + (std::log(2 * pi) - 1) / 2);
  // One logarithm serves the shift, the reflection and the pole at zero.
  const Expr reflected = abs(builtin(ClOp::sinpi, {x})) * size / (pi * shifted.divisor);
  const Expr logarithm = log(select(isTiny(x), size, select(x < 0, reflected, shifted.divisor)));
  const Expr result = select(isTiny(x), 0, select(x < 0, -general, general)) - logarithm;
  const Expr isPole = isInf(x) || (x < 0 && builtin(ClOp::trunc, {x}) == x);
  return select(isPole, kInfinity, select(x == 1 || x == 2, 0, result));
}

}  // namespace spirula::legalize::real
