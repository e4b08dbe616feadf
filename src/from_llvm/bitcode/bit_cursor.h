// Reads numbers of any width from a stream of bits.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "from_llvm/errors.h"

namespace spirula::from_llvm {

// Reading a number checks only for the end of the file. `remaining` and all that uses it check for
// `endBit`. Nothing takes a cursor's address, so that it can live in registers.
class BitCursor {
 public:
  BitCursor(std::string_view bytes, size_t firstBit, size_t endBit)
      : bytes_(bytes), bufferEnd_(firstBit), end_(endBit) {}

  size_t position() const { return bufferEnd_ - buffered_; }
  size_t remaining() const {
    require(position() <= end_, "a block ends too early");
    return end_ - position();
  }

  void moveTo(size_t bit) {
    bufferEnd_ = bit;
    buffered_ = 0;
  }
  [[gnu::always_inline]] void skip(uint64_t bits) {
    require(bits <= remaining(), "it ends too early");
    moveTo(position() + bits);
  }
  [[gnu::always_inline]] void alignToWord() { skip((32 - position() % 32) % 32); }

  // Never needed, but it saves a hard-to-predict branch in each of the next few reads.
  [[gnu::always_inline]] void refill() {
    static_assert(std::endian::native == std::endian::little);
    const size_t bit = position(), byte = bit / 8;
    uint64_t word = 0;
    if (byte + sizeof word <= bytes_.size()) [[likely]] {
      std::memcpy(&word, bytes_.data() + byte, sizeof word);
    } else {
      word = readLastBytes(bytes_, byte);
    }
    buffer_ = word >> bit % 8;
    buffered_ = kBufferBits;
    bufferEnd_ = bit + kBufferBits;
  }

  // Widths are at most 32.
  [[gnu::always_inline]] uint64_t fixed(unsigned width, uint32_t mask) {
    if (buffered_ < width) [[unlikely]] {
      refill();
    }
    const uint64_t bits = buffer_ & mask;
    buffer_ >>= width;
    buffered_ -= width;
    return bits;
  }
  [[gnu::always_inline]] uint64_t fixed(unsigned width) { return fixed(width, maskOf(width)); }

  // Chunks, lowest first, whose top bits say whether another follows.
  [[gnu::always_inline]] uint64_t variable(unsigned width) {
    const uint64_t chunk = fixed(width);
    const uint64_t more = uint64_t{1} << (width - 1);
    if (chunk < more) [[likely]] {
      return chunk;
    }
    return finishVariable(chunk, width, more);
  }
  // After a first chunk whose top bit, `more`, is set.
  [[gnu::always_inline]] uint64_t finishVariable(uint64_t chunk, unsigned width, uint64_t more) {
    const auto mask = static_cast<uint32_t>(2 * more - 1);
    // Each chunk takes the place of the top bit of the one before.
    uint64_t value = chunk, weight = 1;
    do {
      weight *= more;
      require(weight != 0, "a number has more than 64 bits");
      chunk = fixed(width, mask);
      value += (chunk - 1) * weight;
    } while (chunk >= more);
    return value;
  }

  static constexpr uint32_t maskOf(unsigned width) {
    return static_cast<uint32_t>((uint64_t{1} << width) - 1);
  }

 private:
  static constexpr size_t kBufferBits = 57;  // What eight bytes hold from any bit of the first on.

  // With zeros after the end of the file.
  [[gnu::cold, gnu::noinline]] static uint64_t readLastBytes(std::string_view bytes, size_t first) {
    require(first < bytes.size(), "it ends too early");
    uint64_t word = 0;
    std::memcpy(&word, bytes.data() + first, bytes.size() - first);
    return word;
  }

  std::string_view bytes_;
  uint64_t buffer_ = 0;
  size_t buffered_ = 0;
  size_t bufferEnd_;
  size_t end_;
};

}  // namespace spirula::from_llvm
