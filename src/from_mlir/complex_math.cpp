#include "from_mlir/complex_math.h"

#include <cmath>
#include <limits>

namespace spirula::from_mlir::complex_math {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Powers of two near the ends of the format's range, which leave room for a few operations.
double large(Term x) { return std::ldexp(1.0, x.owner->isDouble() ? 1018 : 122); }
double small(Term x) { return 1 / large(x); }
// Past this, `exp` is about to overflow.
double largeExponent(Term x) { return x.owner->isDouble() ? 700 : 85; }

Term abs(Term x) { return call(ClOp::fabs, x); }
Term withSign(Argument magnitude, Term sign) { return call(ClOp::copysign, magnitude, sign); }
Term isZero(Complex z) { return equal(z.re, 0) & equal(z.im, 0); }
Term hasInfinity(Complex z) { return isInfinite(z.re) | isInfinite(z.im); }
Term largerPart(Complex z) { return call(ClOp::fmax, abs(z.re), abs(z.im)); }
Term modulus(Complex z) { return call(ClOp::hypot, z.re, z.im); }

Complex scaled(Complex z, Argument factor) { return {z.re * factor, z.im * factor}; }
Complex timesI(Complex z) { return {-z.im, z.re}; }
Complex overI(Complex z) { return {z.im, -z.re}; }
Complex pick(Term condition, Argument re, Argument im, Complex otherwise) {
  return {choose(condition, re, otherwise.re), choose(condition, im, otherwise.im)};
}

// An exact factor that moves a number of this size away from both ends of the range.
Term rescaling(Term size, double factor) {
  return choose(size > large(size), 1 / factor, choose(size < small(size), factor, 1));
}

// `factor * e^x`, which may fit where e^x does not. Zero stays zero.
Term timesExp(Term factor, Term x) {
  const Term isLarge = x > largeExponent(x);
  const Term part = call(ClOp::exp, choose(isLarge, x * 0.5, x));
  const Term product = factor * part;
  return choose(equal(factor, 0), factor, choose(isLarge, product * part, product));
}

// `factor * cosh(x)` or `factor * sinh(x)`.
Term timesHyperbolic(Term factor, ClOp function, Term x) {
  const Term half = function == ClOp::sinh ? withSign(0.5, x) : x.owner->number(0.5);
  return choose(abs(x) > largeExponent(x), timesExp(factor * half, abs(x)),
                factor * call(function, x));
}

// log |z|, without the cancellation near the unit circle.
Term logModulus(Complex z) {
  const Term isWide = abs(z.re) > abs(z.im);
  const Term major = abs(choose(isWide, z.re, z.im)), minor = abs(choose(isWide, z.im, z.re));
  const Term factor = rescaling(major, 64);
  const Term ratio = choose(equal(major, minor), 1, (minor * factor) / (major * factor));
  const Term isNearOne = (major > 0.5) & (major < 2);
  const Term excess = choose(isNearOne, (major - 1) * (major + 1) + minor * minor, ratio * ratio);
  const Term result =
      choose(isNearOne, 0, call(ClOp::log, major)) + 0.5 * call(ClOp::log1p, excess);
  return choose(hasInfinity(z), kInfinity, result);
}

}  // namespace

Complex multiply(Complex x, Complex y) {
  return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

// Smith's method, on operands that are first moved away from the ends of the range.
Complex divide(Complex x, Complex y) {
  const Term xFactor = rescaling(largerPart(x), 256), yFactor = rescaling(largerPart(y), 256);
  const Complex n = scaled(x, xFactor), d = scaled(y, yFactor);
  // Dividing both by i makes the real part of the divisor the larger one.
  const Term isTall = abs(d.re) < abs(d.im);
  const Complex top = pick(isTall, n.im, -n.re, n), bottom = pick(isTall, d.im, -d.re, d);
  const Term ratio = choose(isInfinite(bottom.im), 0, bottom.im / bottom.re);
  const Term divisor = choose(isInfinite(bottom.re), bottom.re, bottom.re + bottom.im * ratio);
  const Complex quotient{(top.re + top.im * ratio) / divisor, (top.im - top.re * ratio) / divisor};
  const Term infinity = withSign(kInfinity, y.re);
  return pick(isZero(y), x.re * infinity, x.im * infinity, scaled(quotient, yFactor / xFactor));
}

Complex sign(Complex z) {
  const Complex safe = scaled(z, rescaling(largerPart(z), 256));
  const Term size = modulus(safe);
  return pick(isZero(z), z.re, z.im, {safe.re / size, safe.im / size});
}

Complex sqrt(Complex z) {
  const Term size = largerPart(z);
  const Complex safe = scaled(z, rescaling(size, 256));
  const Term major = call(ClOp::sqrt, (abs(safe.re) + modulus(safe)) * 0.5) / rescaling(size, 16);
  const Term minor = abs(z.im) / (2 * major);
  const Term isLeft = z.re < 0;
  const Complex root{choose(isLeft, minor, major), withSign(choose(isLeft, major, minor), z.im)};
  return pick(isZero(z), 0, z.im, pick(isInfinite(z.im), kInfinity, z.im, root));
}

Complex rsqrt(Complex z) {
  const Complex root = sqrt(z);
  const Term size = modulus(root);
  const Complex inverse{root.re / size / size, -root.im / size / size};
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  return pick(isZero(z), kInfinity, kNan, pick(hasInfinity(z), 0, withSign(0, -z.im), inverse));
}

Complex exp(Complex z) {
  const Complex result{timesExp(call(ClOp::cos, z.im), z.re),
                       timesExp(call(ClOp::sin, z.im), z.re)};
  return pick(equal(z.re, -kInfinity), 0, 0, result);
}

Complex expm1(Complex z) {
  const Complex plain = exp(z);
  const Term sine = call(ClOp::sin, z.im * 0.5);
  const Term nearZero = call(ClOp::expm1, z.re) * call(ClOp::cos, z.im) - 2 * sine * sine;
  return {choose(abs(z.re) < 1, nearZero, plain.re - 1), plain.im};
}

Complex log(Complex z) { return {logModulus(z), call(ClOp::atan2, z.im, z.re)}; }

Complex log1p(Complex z) {
  const Complex plain = log({z.re + 1, z.im});
  const Term nearZero = 0.5 * call(ClOp::log1p, z.re * (z.re + 2) + z.im * z.im);
  return {choose((abs(z.re) < 0.5) & (abs(z.im) < 0.5), nearZero, plain.re), plain.im};
}

Complex pow(Complex base, Complex exponent) {
  const Complex result = exp(multiply(exponent, log(base)));
  return pick(isZero(exponent), 1, 0, pick(isZero(base) & (exponent.re > 0), 0, 0, result));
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
  const Term sine = call(ClOp::sin, z.im), cosine = call(ClOp::cos, z.im);
  const Term sinh = call(ClOp::sinh, z.re);
  const Term divisor = sinh * sinh + cosine * cosine;
  const Complex near{sinh * call(ClOp::cosh, z.re) / divisor, sine * cosine / divisor};
  const Term tail = 4 * sine * cosine * call(ClOp::exp, -2 * abs(z.re));
  return pick(abs(z.re) > 22, withSign(1, z.re), tail, near);
}

Complex tan(Complex z) { return overI(tanh(timesI(z))); }

// -i log((x + iy) / sqrt(x^2 + y^2)), which does not change when both are scaled.
Complex atan2(Complex y, Complex x) {
  const Term size = call(ClOp::fmax, largerPart(x), largerPart(y));
  const Term factor = rescaling(size, 256);
  const auto normalized = [&](Complex z) {
    return Complex{z.re * factor / (size * factor), z.im * factor / (size * factor)};
  };
  const Complex u = normalized(x), v = normalized(y);
  const Complex uu = multiply(u, u), vv = multiply(v, v);
  return overI(log(divide({u.re - v.im, u.im + v.re}, sqrt({uu.re + vv.re, uu.im + vv.im}))));
}

}  // namespace spirula::from_mlir::complex_math
