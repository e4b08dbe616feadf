// Float conversions and arithmetic done on the bits: for formats that a device lacks, and for
// roundings that it does not promise. All take scalars or vectors, and make no blocks.
#pragma once

#include <optional>

#include "emit/floats.h"

namespace spirula::soft_float {

// The first four are SPIR-V's, in its order.
enum class Rounding : uint8_t { NearestEven, TowardZero, Upward, Downward, NearestAway };
constexpr Rounding roundingOf(FPRoundingMode mode) { return static_cast<Rounding>(mode); }
constexpr std::optional<FPRoundingMode> modeOf(Rounding rounding) {
  if (rounding == Rounding::NearestAway) return std::nullopt;
  return static_cast<FPRoundingMode>(rounding);
}

enum class Specials : uint8_t {
  Ieee,            // Infinities and NaNs have the highest exponent.
  NanIsAllOnes,    // No infinity.
  NanIsMinusZero,  // No infinity, and one zero.
  None,
  PowerOfTwo,  // Only an exponent, without sign or zero; all ones is NaN.
};

struct Encoding {
  FloatFormat format;
  Specials specials = Specials::Ieee;
  int bias = exponentBias(format);

  uint32_t width() const { return widthOf(format) - (specials == Specials::PowerOfTwo ? 1 : 0); }
};
// Of a float type.
Encoding encodingOf(const Module& m, Id type);
double largestValue(const Encoding& encoding);

// The value that the low bits of an unsigned integer encode, as f32. The other bits are zero.
Expr decode(Expr bits, const Encoding& from);
// The bits that encode an integer, or a float of another format, in an integer of at least 32 bits.
// What is too large becomes infinity, else NaN, else the largest value. A power of two is rounded
// towards zero.
Expr encode(Expr value, const Encoding& to, Rounding rounding = Rounding::NearestEven);
// The float `type` with the bits that `encode` gave.
Expr fromBits(Expr bits, Id type);
// Any integer or float, as the float `type`.
Expr convert(Expr value, Id type, Rounding rounding);
// An f32 or f64, rounded towards zero to an integer `type` of any width, if it fits.
Expr truncateToInteger(Expr value, Id type);

// Correctly rounded, for f16, bf16, f32 and f64. None needs a type that is wider than 32 bits, but
// for an f64's own bits.
Expr add(Expr x, Expr y, Rounding rounding);
Expr multiply(Expr x, Expr y, Rounding rounding);
Expr fma(Expr x, Expr y, Expr z, Rounding rounding);
Expr divide(Expr x, Expr y, Rounding rounding);
Expr sqrt(Expr x, Rounding rounding);
// Of an f32 or f64.
Expr roundToWhole(Expr x, Rounding rounding);

}  // namespace spirula::soft_float
