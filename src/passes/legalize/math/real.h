// Our own mathematical functions of f32 and f64, with the special cases of C and OpenCL. They may
// use one another, as OpenCL.std instructions. docs/emulation.md has their accuracy.
//
// They hold on any Vulkan device whose sums and products round to nearest: its `Fma` need not fuse,
// its quotients may be off by 2.5 ULP, and it may flush subnormal numbers.
#pragma once

#include <span>

#include "emit/floats.h"

namespace spirula::legalize::real {

using spirula::abs, spirula::isDouble, spirula::kInfinity, spirula::kNan;

// Quotients, roots and rounding (arithmetic.cpp).

// The device's own, for a divisor that is a normal number and has a normal inverse.
inline Expr roughQuotient(Expr x, Expr y) { return builtin(ClOp::native_divide, {y.like(x), y}); }
// For the same divisors and a finite result, within 1.5 ULP. A zero may lose its sign.
Expr closeQuotient(Expr x, Expr y);
// For any divisor. Only the second keeps subnormal numbers on every device.
Expr divide(Expr x, Expr y);
Expr divideSubnormals(Expr x, Expr y);

inline Expr sqrt(Expr x) { return builtin(ClOp::sqrt, {x}); }
// Of zero, or of a positive number far from both ends of the range, within 1 ULP.
Expr closeRoot(Expr x);
// Takes a scalar, and makes blocks.
Expr checkedRoot(Expr x);
Expr inverseRoot(Expr x, bool keepsSubnormals);

// The f32 that is the nearest f16 to an f32 or f64, so that converting it need not round.
Expr nearestHalf(Expr x);
// fma of two narrower floats that are held in f32, rounded so that rounding again does no harm.
Expr narrowFma(Expr x, Expr y, Expr z);

// Parts of a float, and exact operations (parts.cpp).

// The upper half of the significand, so that the product of two such is exact.
Expr upperHalf(Expr x);
// The sum of `coefficient(k)` times x to the power k, for k below `terms`.
Expr polynomial(Expr x, int terms, FunctionRef<double(int k)> coefficient);
Expr polynomial(Expr x, std::span<const double> coefficients);
double factorial(int n);

Expr ldexp(Expr x, Expr exponent);
Expr nextafter(Expr x, Expr y);
Expr hypot(Expr x, Expr y);
Expr cbrt(Expr x);
// These take scalars, and make blocks.
Expr fmod(Expr x, Expr y);
Expr remainder(Expr x, Expr y);
Expr remainderQuotient(Expr x, Expr y);

// Exponentials and logarithms (exponential.cpp).

// exp(high + low) times 2 to the power `scale`, where `low` is small.
Expr expOfSum(Expr high, Expr low, int scale = 0);
Expr exp(Expr x);
Expr exp2(Expr x);
Expr exp10(Expr x);
Expr expm1(Expr x);
Expr log(Expr x);
Expr log2(Expr x);
Expr log10(Expr x);
Expr log1p(Expr x);
Expr pow(Expr x, Expr y);
Expr powr(Expr x, Expr y);
Expr pown(Expr x, Expr n);
Expr rootn(Expr x, Expr n);
Expr sinh(Expr x);
Expr cosh(Expr x);
Expr tanh(Expr x);
Expr asinh(Expr x);
Expr acosh(Expr x);
Expr atanh(Expr x);

// Angles (trigonometric.cpp).

// The sine and the cosine of a scalar, as a vector. `sinCos` makes blocks.
Expr sinCos(Expr x);
Expr sinCosPi(Expr x);
Expr tangent(Expr sine, Expr cosine);
Expr asin(Expr x);
Expr acos(Expr x);
Expr atan2(Expr y, Expr x);

// The error and gamma functions (special.cpp).

Expr erf(Expr x);
Expr erfc(Expr x);
Expr tgamma(Expr x);
Expr lgamma(Expr x);

}  // namespace spirula::legalize::real
