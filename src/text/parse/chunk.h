// Sixteen characters of a text at once. Finding the end of a token this way takes no loop whose
// length the processor has to guess.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace spirula::text {

// The questions give a bit for each character, the first lowest.
class Chunk {
 public:
  static constexpr int kSize = 16;
  static constexpr uint32_t kAll = 0xffff;

  explicit Chunk(const char* at) { std::memcpy(&bytes_, at, kSize); }
  // Zeros stand for what lies at `end` and beyond.
  Chunk(const char* at, const char* end) {
    if (end - at >= kSize) [[likely]] {
      std::memcpy(&bytes_, at, kSize);
    } else {
      bytes_ = loadLast(at, end);
    }
  }

  template <char... Characters>
  uint32_t anyOf() const {
    return bitsOf((... | (bytes_ == Characters)));
  }
  // Letters, digits, '_', '$' and '.', and on request '-'.
  template <bool WithDash>
  uint32_t wordCharacters() const {
    const Flags numeric = within(bytes_, WithDash ? '-' : '.', '9') & (bytes_ != '/');
    return bitsOf(within(bytes_ | 0x20, 'a', 'z') | numeric | (bytes_ == '_') | (bytes_ == '$'));
  }
  // Spaces, control characters and what is not ASCII.
  uint32_t invisible() const { return bitsOf(std::bit_cast<Flags>(bytes_) < '!'); }

 private:
  using Bytes = uint8_t __attribute__((vector_size(kSize)));
  using Flags = int8_t __attribute__((vector_size(kSize)));

  [[gnu::noinline, gnu::cold]] static Bytes loadLast(const char* at, const char* end) {
    Bytes bytes{};
    if (at < end) std::memcpy(&bytes, at, static_cast<size_t>(end - at));
    return bytes;
  }
  static Flags within(Bytes bytes, uint8_t low, uint8_t high) {
    // The range is moved to the lowest signed values, since SSE2 compares only those.
    return std::bit_cast<Flags>(bytes + static_cast<uint8_t>(0x80 - low)) <
           static_cast<int8_t>(high - low - 127);
  }
  static uint32_t bitsOf(Flags flags) {
#ifdef __SSE2__
    return static_cast<uint32_t>(_mm_movemask_epi8(std::bit_cast<__m128i>(flags)));
#else
    uint32_t bits = 0;
    for (int index = 0; index < kSize; ++index) bits |= (flags[index] & 1U) << index;
    return bits;
#endif
  }

  Bytes bytes_;
};

template <typename Stops>
[[gnu::noinline]] const char* findInChunks(const char* at, const char* end, Stops stops) {
  for (;; at += Chunk::kSize) {
    if (const uint32_t bits = stops(Chunk(at, end))) return at + std::countr_zero(bits);
  }
}

// The first character from `at` on for which `stops(Chunk)` has a bit. It must have one for a zero.
template <typename Stops>
[[gnu::always_inline]] inline const char* findFirst(const char* at, const char* end, Stops stops) {
  if (end - at >= Chunk::kSize) [[likely]] {
    const uint32_t bits = stops(Chunk(at));
    if (bits != 0) [[likely]]
      return at + std::countr_zero(bits);
    at += Chunk::kSize;
  }
  return findInChunks(at, end, stops);
}

template <char... Characters>
[[gnu::always_inline]] inline const char* findAnyOf(const char* at, const char* end) {
  return findFirst(at, end, [](Chunk chunk) { return chunk.anyOf<'\0', Characters...>(); });
}

template <bool WithDash = false>
[[gnu::always_inline]] inline const char* findWordEnd(const char* at, const char* end) {
  return findFirst(at, end,
                   [](Chunk chunk) { return chunk.wordCharacters<WithDash>() ^ Chunk::kAll; });
}

}  // namespace spirula::text
