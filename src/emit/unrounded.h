// What the files behind soft_float.h share.
#pragma once

#include "emit/soft_float.h"

namespace spirula::soft_float {

// A magnitude that is yet to be rounded. Its lowest bit may stand for all that was lost below it.
struct Unrounded {
  Expr significand;  // Unsigned. The bit at `point` is set, unless the number is subnormal.
  uint32_t point;    // Two bits above it are spare.
  Expr exponent;     // Of that bit; a signed i32.
};

// Of an f32 or f64. The second sets the bit at the point for any number but zero.
Unrounded unpack(Expr x);
Unrounded normalized(Expr x);

// The encoding of the magnitude, in the type of the significand.
Expr roundToBits(const Unrounded& x, Expr isNegative, const Encoding& to, Rounding rounding);
Expr withSignBit(Expr magnitude, Expr isNegative, const Encoding& to);

}  // namespace spirula::soft_float
