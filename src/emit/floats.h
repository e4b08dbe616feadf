// Expressions that take floats apart.
//
// Those that read the bits see subnormal numbers as they are. A comparison may not: a device that
// flushes them need not do so in each instruction.
#pragma once

#include <limits>

#include "emit/formula.h"

namespace spirula {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

constexpr uint32_t widthOf(FloatFormat format) {
  return 1 + format.exponentBits + format.fractionBits;
}
constexpr int exponentBias(FloatFormat format) { return (1 << (format.exponentBits - 1)) - 1; }
constexpr uint64_t infinityBits(FloatFormat format) {
  return lowBits(format.exponentBits) << format.fractionBits;
}

inline bool isDouble(Expr x) { return x.width() == 64; }
inline Expr abs(Expr x) { return builtin(ClOp::fabs, {x}); }
// `x` times `y` plus `z`, fused or not. `x` is no C++ number.
inline Expr mad(Expr x, Expr y, Expr z) { return builtin(ClOp::mad, {x, y, z}); }
inline Expr isFinite(Expr x) { return abs(x) < kInfinity; }

// The bits but for the sign. As unsigned integers, they are in the order of the magnitudes.
inline Expr magnitudeBits(Expr x) { return x.bits().asUnsigned() & lowBits(x.width() - 1); }
inline Expr hasZeroBits(Expr x) { return magnitudeBits(x) == 0; }
inline Expr hasNanBits(Expr x) { return magnitudeBits(x) > infinityBits(x.format()); }
inline Expr isFiniteNonzero(Expr x) { return magnitudeBits(x) - 1 < infinityBits(x.format()) - 1; }
// It may hold for a NaN too.
inline Expr isBelowZero(Expr x) { return x.bits().asUnsigned() > x.bits().topBit(); }

// As signed integers, these are in the order of the floats, and both zeros are 0.
Expr rankOf(Expr x);

Expr copySign(Expr magnitude, Expr sign);
// `magnitude` has no sign bit.
Expr withSignOf(Expr magnitude, Expr sign);
// Negates `value` if `sign` has its sign bit.
Expr timesSignOf(Expr value, Expr sign);
// `exponent` is an integer in the normal range.
Expr powerOfTwo(Expr exponent, Expr model);

struct Decomposed {
  Expr fraction;  // From `least` up to twice that.
  Expr exponent;  // A signed i32.

  // The fraction's digits as an unsigned integer.
  Expr significand() const;
};
// Of the magnitude of a finite number that is not zero. `least` is from 0.5 up to 1.
Decomposed decompose(Expr x, double least = 0.5);

}  // namespace spirula
