// Our own mathematical functions of f32 and f64, with the special cases of C and OpenCL. They may
// use one another, as OpenCL.std instructions. docs/emulation.md has their accuracy.
#pragma once

#include <limits>

#include "emit/formula.h"
#include "passes/legalize/common/soft_float.h"

namespace spirula::legalize::real {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Parts of a float, and exact operations (parts.cpp).

inline bool isDouble(Expr x) { return x.width() == 64; }
inline Expr abs(Expr x) { return builtin(ClOp::fabs, {x}); }
inline Expr sqrt(Expr x) { return builtin(ClOp::sqrt, {x}); }
inline Expr isFinite(Expr x) { return abs(x) < kInfinity; }
Expr copySign(Expr magnitude, Expr sign);
// `magnitude` has no sign bit.
Expr withSignOf(Expr magnitude, Expr sign);
// The upper half of the significand, so that the product of two such is exact.
Expr upperHalf(Expr x);
// `exponent` is an integer in the normal range.
Expr powerOfTwo(Expr exponent, Expr model);
// The sum of `coefficient(k)` times x to the power k, for k below `terms`.
Expr polynomial(Expr x, int terms, FunctionRef<double(int k)> coefficient);
double factorial(int n);

struct Decomposed {
  Expr fraction;  // From 0.5 up to 1.
  Expr exponent;  // A signed i32.
};
// Of the magnitude of a finite number that is not zero.
Decomposed decompose(Expr x);

Expr ldexp(Expr x, Expr exponent);
Expr nextafter(Expr x, Expr y);
Expr hypot(Expr x, Expr y);
Expr cbrt(Expr x);
// fma of two narrower floats that are held in f32, rounded so that rounding again does no harm.
Expr narrowFma(Expr x, Expr y, Expr z);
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

// The sine and the cosine of a scalar, as a vector. `sinCos` takes an f64, and makes blocks.
Expr sinCos(Expr x);
Expr sinCosPi(Expr x);
Expr atan2(Expr y, Expr x);

// The error and gamma functions (special.cpp).

Expr erf(Expr x);
Expr erfc(Expr x);
Expr tgamma(Expr x);
Expr lgamma(Expr x);

}  // namespace spirula::legalize::real
