// Arithmetic on bit patterns.
#pragma once

#include <cstdint>

namespace spirula {

constexpr uint64_t lowBits(unsigned width) {
  return width >= 64 ? ~uint64_t{0} : (uint64_t{1} << width) - 1;
}

constexpr int64_t signExtend(uint64_t value, unsigned width) {
  const unsigned spare = width >= 64 || width == 0 ? 0 : 64 - width;
  return static_cast<int64_t>(value << spare) >> spare;
}

constexpr uint64_t ceilDiv(uint64_t value, uint64_t divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

constexpr uint64_t alignUp(uint64_t value, uint64_t alignment) {
  return ceilDiv(value, alignment) * alignment;
}

// A binary floating-point format in the manner of IEEE 754, of at most 64 bits.
struct FloatFormat {
  unsigned exponentBits;
  unsigned fractionBits;
  bool operator==(const FloatFormat&) const = default;
};
inline constexpr FloatFormat kHalf{5, 10}, kBFloat16{8, 7}, kSingle{8, 23}, kDouble{11, 52};

// Rounds to nearest, ties to even.
uint64_t encodeFloat(double value, FloatFormat format);
double decodeFloat(uint64_t bits, FloatFormat format);

}  // namespace spirula
