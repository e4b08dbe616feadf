#include "from_mlir/ops/complex_math.h"

#include <cmath>

#include "emit/floats.h"

namespace spirula::from_mlir::complex_math {
namespace {

// Powers of two near the ends of the format's range, which leave room for a few operations.
double large(Expr x) { return std::ldexp(1.0, isDouble(x) ? 1018 : 122); }
double small(Expr x) { return 1 / large(x); }
// Past this, `exp` is about to overflow.
double largeExponent(Expr x) { return isDouble(x) ? 700 : 85; }

Expr call(ClOp function, Expr x) { return builtin(function, {x}); }

Expr withSign(Expr magnitude, Expr sign) {
  return builtin(ClOp::copysign, {sign.like(magnitude), sign});
}
Expr larger(Expr x, Expr y) { return builtin(ClOp::fmax, {x, y}); }
Expr isZero(Complex z) { return (z.re == 0) && (z.im == 0); }
Expr hasInfinity(Complex z) { return isInf(z.re) || isInf(z.im); }
Expr largerPart(Complex z) { return larger(abs(z.re), abs(z.im)); }

Complex scaled(Complex z, Expr factor) { return {z.re * factor, z.im * factor}; }
Complex timesI(Complex z) { return {-z.im, z.re}; }
Complex overI(Complex z) { return {z.im, -z.re}; }
Complex pick(Expr condition, Expr re, Expr im, Complex otherwise) {
  return {select(condition, re, otherwise.re), select(condition, im, otherwise.im)};
}

// An exact factor that moves a number of this size away from both ends of the range.
Expr rescaling(Expr size, double factor) {
  return select(size > large(size), 1 / factor, select(size < small(size), factor, size.like(1)));
}

// `factor * e^x`, which may fit where e^x does not. Zero stays zero.
Expr timesExp(Expr factor, Expr x) {
  const Expr isLarge = x > largeExponent(x);
  const Expr part = call(ClOp::exp, select(isLarge, x * 0.5, x));
  const Expr product = factor * part;
  return select(factor == 0, factor, select(isLarge, product * part, product));
}

// `factor * cosh(x)` or `factor * sinh(x)`.
Expr timesHyperbolic(Expr factor, ClOp function, Expr x) {
  const Expr half = function == ClOp::sinh ? withSign(0.5, x) : x.like(0.5);
  return select(abs(x) > largeExponent(x), timesExp(factor * half, abs(x)),
                factor * call(function, x));
}

// log |z|, without the cancellation near the unit circle.
Expr logModulus(Complex z) {
  const Expr isWide = abs(z.re) > abs(z.im);
  const Expr major = abs(select(isWide, z.re, z.im)), minor = abs(select(isWide, z.im, z.re));
  const Expr factor = rescaling(major, 64);
  const Expr ratio = select(major == minor, 1, (minor * factor) / (major * factor));
  const Expr isNearOne = (major > 0.5) && (major < 2);
  const Expr excess = select(isNearOne, (major - 1) * (major + 1) + minor * minor, ratio * ratio);
  const Expr result =
      select(isNearOne, 0, call(ClOp::log, major)) + 0.5 * call(ClOp::log1p, excess);
  return select(hasInfinity(z), kInfinity, result);
}

}  // namespace

Expr modulus(Complex z) { return builtin(ClOp::hypot, {z.re, z.im}); }

Expr angle(Complex z) { return builtin(ClOp::atan2, {z.im, z.re}); }

Complex multiply(Complex x, Complex y) {
  return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

// Smith's method, on operands that are first moved away from the ends of the range.
Complex divide(Complex x, Complex y) {
  const Expr xFactor = rescaling(largerPart(x), 256), yFactor = rescaling(largerPart(y), 256);
  const Complex n = scaled(x, xFactor), d = scaled(y, yFactor);
  // Dividing both by i makes the real part of the divisor the larger one.
  const Expr isTall = abs(d.re) < abs(d.im);
  const Complex top = pick(isTall, n.im, -n.re, n), bottom = pick(isTall, d.im, -d.re, d);
  const Expr ratio = select(isInf(bottom.im), 0, bottom.im / bottom.re);
  const Expr divisor = select(isInf(bottom.re), bottom.re, bottom.re + bottom.im * ratio);
  const Complex quotient{(top.re + top.im * ratio) / divisor, (top.im - top.re * ratio) / divisor};
  const Expr infinity = withSign(kInfinity, y.re);
  return pick(isZero(y), x.re * infinity, x.im * infinity, scaled(quotient, yFactor / xFactor));
}

Complex sign(Complex z) {
  const Complex safe = scaled(z, rescaling(largerPart(z), 256));
  const Expr size = modulus(safe);
  return pick(isZero(z), z.re, z.im, {safe.re / size, safe.im / size});
}

Complex sqrt(Complex z) {
  const Expr size = largerPart(z);
  const Complex safe = scaled(z, rescaling(size, 256));
  const Expr major = call(ClOp::sqrt, (abs(safe.re) + modulus(safe)) * 0.5) / rescaling(size, 16);
  const Expr minor = abs(z.im) / (2 * major);
  const Expr isLeft = z.re < 0;
  const Complex root{select(isLeft, minor, major), withSign(select(isLeft, major, minor), z.im)};
  return pick(isZero(z), 0, z.im, pick(isInf(z.im), kInfinity, z.im, root));
}

Complex rsqrt(Complex z) {
  const Complex root = sqrt(z);
  const Expr size = modulus(root);
  const Complex inverse{root.re / size / size, -root.im / size / size};
  return pick(isZero(z), kInfinity, kNan, pick(hasInfinity(z), 0, withSign(0, -z.im), inverse));
}

Complex exp(Complex z) {
  const Complex result{timesExp(call(ClOp::cos, z.im), z.re),
                       timesExp(call(ClOp::sin, z.im), z.re)};
  return pick(z.re == -kInfinity, 0, 0, result);
}

Complex expm1(Complex z) {
  const Complex plain = exp(z);
  const Expr sine = call(ClOp::sin, z.im * 0.5);
  const Expr nearZero = call(ClOp::expm1, z.re) * call(ClOp::cos, z.im) - 2 * sine * sine;
  return {select(abs(z.re) < 1, nearZero, plain.re - 1), plain.im};
}

Complex log(Complex z) { return {logModulus(z), angle(z)}; }

Complex log1p(Complex z) {
  const Complex plain = log({z.re + 1, z.im});
  const Expr nearZero = 0.5 * call(ClOp::log1p, z.re * (z.re + 2) + z.im * z.im);
  return {select((abs(z.re) < 0.5) && (abs(z.im) < 0.5), nearZero, plain.re), plain.im};
}

Complex pow(Complex base, Complex exponent) {
  const Complex result = exp(multiply(exponent, log(base)));
  return pick(isZero(exponent), 1, 0, pick(isZero(base) && (exponent.re > 0), 0, 0, result));
}

Complex sin(Complex z) {
  return {timesHyperbolic(call(ClOp::sin, z.re), ClOp::cosh, z.im),
          timesHyperbolic(call(ClOp::cos, z.re), ClOp::sinh, z.im)};
}

Complex cos(Complex z) {
  return {timesHyperbolic(call(ClOp::cos, z.re), ClOp::cosh, z.im),
          -timesHyperbolic(call(ClOp::sin, z.re), ClOp::sinh, z.im)};
}

// (sinh a cosh a + i sin b cos b) / (sinh^2 a + cos^2 b), in which nothing cancels.
Complex tanh(Complex z) {
  const Expr sine = call(ClOp::sin, z.im), cosine = call(ClOp::cos, z.im);
  const Expr sinh = call(ClOp::sinh, z.re);
  const Expr divisor = sinh * sinh + cosine * cosine;
  const Complex near{sinh * call(ClOp::cosh, z.re) / divisor, sine * cosine / divisor};
  const Expr tail = 4 * sine * cosine * call(ClOp::exp, -2 * abs(z.re));
  return pick(abs(z.re) > 22, withSign(1, z.re), tail, near);
}

Complex tan(Complex z) { return overI(tanh(timesI(z))); }

// -i log((x + iy) / sqrt(x^2 + y^2)), which does not change when both are scaled.
Complex atan2(Complex y, Complex x) {
  const Expr size = larger(largerPart(x), largerPart(y));
  const Expr factor = rescaling(size, 256);
  const auto normalized = [&](Complex z) {
    return Complex{z.re * factor / (size * factor), z.im * factor / (size * factor)};
  };
  const Complex u = normalized(x), v = normalized(y);
  const Complex uu = multiply(u, u), vv = multiply(v, v);
  return overI(log(divide({u.re - v.im, u.im + v.re}, sqrt({uu.re + vv.re, uu.im + vv.im}))));
}

}  // namespace spirula::from_mlir::complex_math
