// What IEEE 754 defines exactly, and Vulkan only loosely.
#include <cmath>

#include "passes/legalize/math/real.h"

namespace spirula::legalize::real {
namespace {

Expr roughInverseRoot(Expr x) { return builtin(ClOp::native_rsqrt, {x}); }

// The square root of a number that would bring any other within reach of the normal range.
double rootOfBoost(Expr model) { return std::ldexp(1.0, exponentBias(model.format()) / 4); }

}  // namespace

Expr closeQuotient(Expr x, Expr y) {
  const Expr inverse = roughQuotient(1, y), quotient = x * inverse;
  return mad(mad(-quotient, y, x), inverse, quotient);
}

// A device multiplies by the inverse, which it may flush if the divisor is huge.
Expr divide(Expr x, Expr y) {
  const double limit = std::ldexp(1.0, exponentBias(y.format()) - 1);
  const Expr scale = select(abs(y) > limit, y.like(0.25), 1);
  return roughQuotient(x, y * scale) * scale;
}

Expr divideSubnormals(Expr x, Expr y) {
  const Decomposed top = decompose(x), bottom = decompose(y);
  const auto reduced = [](Expr value, const Decomposed& parts) {
    return select(isFiniteNonzero(value), withSignOf(parts.fraction, value), value);
  };
  return ldexp(roughQuotient(reduced(x, top), reduced(y, bottom)), top.exponent - bottom.exponent);
}

// Newton's method, from the one instruction whose error Vulkan bounds closely.
Expr closeRoot(Expr x) {
  const double least = std::ldexp(1.0, 1 - exponentBias(x.format()));
  const Expr inverse = roughInverseRoot(x + least), half = inverse * 0.5;
  Expr root = x * inverse;
  for (int round = isDouble(x) ? 2 : 1; round > 0; --round)
    root = mad(mad(-root, root, x), half, root);
  return root;
}

// Vulkan would let `Sqrt` be off by 6 ULP, and leaves it open for a negative number. Devices do
// better, so its result stands if the square shows that it is within OpenCL's 3 ULP. That test also
// fails wherever it would overflow or underflow.
Expr checkedRoot(Expr x) {
  Formula& f = x.formula();
  const Expr root = builtin(ClOp::native_sqrt, {x});
  const double tolerance = std::ldexp(2.5, -static_cast<int>(x.format().fractionBits));
  const auto mend = [&] {
    const double boost = rootOfBoost(x);
    const Expr isSmall = x < 1, scaled = x * select(isSmall, x.like(boost * boost), 0.25);
    const Expr general = closeRoot(scaled) * select(isSmall, x.like(1 / boost), 2);
    return select(scaled < 0, kNan, select(scaled == 0 || isInf(x), scaled, general)).id();
  };
  const Id isClose = (abs(mad(-root, root, x)) < x * tolerance).id();
  return f(f.b.ifThenElse(isClose, [&] { return root.id(); }, mend));
}

Expr inverseRoot(Expr x, bool keepsSubnormals) {
  Expr general = roughInverseRoot(x);
  if (keepsSubnormals) {
    const Expr boost = select(x < 1, x.like(rootOfBoost(x)), 1);
    general = roughInverseRoot(x * boost * boost) * boost;
  }
  return select(x >= 0, select(x > 0, general, withSignOf(x.like(kInfinity), x)), kNan);
}

// Adding a larger power of two pushes the spare digits out of the significand.
Expr nearestHalf(Expr x) {
  const Expr single = x.toFloat(32);
  const Expr field =
      builtin(ClOp::u_clamp, {single.bits() & infinityBits(kSingle), encodeFloat(0x1p-14, kSingle),
                              encodeFloat(0x1p16, kSingle)});
  const Expr power = field.reinterpret(single.type()).to(x.type());
  const double factor =
      std::ldexp(1.0, static_cast<int>(x.format().fractionBits - kHalf.fractionBits));
  const Expr size = mad(power, -factor, mad(power, factor, abs(x))).toFloat(32);
  return withSignOf(select(size >= 0x1p16, kInfinity, size), single);
}

// The product is exact. An inexact sum goes to whichever neighbour is odd.
Expr narrowFma(Expr x, Expr y, Expr z) {
  const Expr product = x * y, sum = product + z, seen = sum - product;
  const Expr error = (product - (sum - seen)) + (z - seen);
  const Expr bits = sum.bits();
  const Expr odd = select(hasSignBit(error) == hasSignBit(sum), bits, bits - 1) | 1;
  return select(abs(error) > 0, odd.reinterpret(x.type()), sum);
}

}  // namespace spirula::legalize::real
