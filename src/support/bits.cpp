#include "support/bits.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

namespace spirula {

uint64_t encodeFloat(double value, FloatFormat format) {
  const auto wide = std::bit_cast<uint64_t>(value);
  if (format == kDouble) return wide;
  // Not for denormals, which a host program may have told the processor to flush.
  if (format == kSingle && std::fabs(value) >= FLT_MIN && std::fabs(value) <= FLT_MAX) {
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  }
  const unsigned fractionBits = format.fractionBits;
  const uint64_t sign = wide >> 63 << (format.exponentBits + fractionBits);
  const uint64_t infinity = lowBits(format.exponentBits) << fractionBits;
  if (std::isnan(value)) {
    const uint64_t payload = (wide & lowBits(52)) >> (52 - fractionBits);
    return sign | infinity | (payload != 0 ? payload : uint64_t{1} << (fractionBits - 1));
  }
  if (std::isinf(value)) return sign | infinity;
  if (value == 0) return sign;

  const int minExponent = 1 - static_cast<int>(lowBits(format.exponentBits - 1));
  const int exponent = std::max(std::ilogb(value), minExponent);
  const double scaled = std::ldexp(std::fabs(value), static_cast<int>(fractionBits) - exponent);
  // The leading one, and any carry out of the rounding, add themselves to the exponent.
  const uint64_t magnitude = (static_cast<uint64_t>(exponent - minExponent) << fractionBits) +
                             static_cast<uint64_t>(std::nearbyint(scaled));
  return sign | std::min(magnitude, infinity);
}

double decodeFloat(uint64_t bits, FloatFormat format) {
  if (format == kDouble) return std::bit_cast<double>(bits);
  const auto single = std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (format == kSingle && std::isnormal(single)) return single;
  const unsigned fractionBits = format.fractionBits;
  const bool negative = (bits >> (format.exponentBits + fractionBits) & 1) != 0;
  const uint64_t exponent = bits >> fractionBits & lowBits(format.exponentBits);
  uint64_t fraction = bits & lowBits(fractionBits);
  double magnitude = 0;
  if (exponent == lowBits(format.exponentBits)) {
    magnitude = std::bit_cast<double>(lowBits(11) << 52 | fraction << (52 - fractionBits));
  } else {
    if (exponent != 0) fraction |= uint64_t{1} << fractionBits;
    const auto bias = static_cast<int>(lowBits(format.exponentBits - 1) + fractionBits);
    magnitude =
        std::ldexp(static_cast<double>(fraction), std::max(static_cast<int>(exponent), 1) - bias);
  }
  return negative ? -magnitude : magnitude;
}

}  // namespace spirula
