// Text that grows at its end, with less checking for each piece than std::string does.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

namespace spirula::text {

class Output {
 public:
  struct Piece {
    uint32_t offset = 0, size = 0;
  };

  Output() = default;
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  [[gnu::always_inline]] Output& operator<<(std::string_view text) {
    copy(text.data(), text.size(), take(text.size()));
    return *this;
  }
  Output& operator<<(char c) {
    *take(1) = c;
    return *this;
  }
  Output& operator<<(uint32_t number) {
    constexpr size_t kDigits = 10;
    char* begin = take(kDigits);
    at_ = std::to_chars(begin, at_, number).ptr;
    return *this;
  }
  // A piece of another text.
  [[gnu::always_inline]] Output& append(const Output& other, Piece piece) {
    const char* from = other.buffer_.data() + piece.offset;
    char* to = take(piece.size);
    std::memcpy(to, from, kSlack);
    if (piece.size > kSlack) std::memcpy(to + kSlack, from + kSlack, piece.size - kSlack);
    return *this;
  }
  Output& indent(size_t depth) {
    char* to = take(2 * depth);
    std::memset(to, ' ', kSlack);
    if (2 * depth > kSlack) std::memset(to, ' ', 2 * depth);
    return *this;
  }
  // From `offset` to the end.
  Piece pieceFrom(size_t offset) const {
    return {static_cast<uint32_t>(offset), static_cast<uint32_t>(size() - offset)};
  }

  void insert(size_t offset, std::string_view text) {
    char* oldEnd = take(text.size());
    std::copy_backward(buffer_.data() + offset, oldEnd, at_);
    std::copy(text.begin(), text.end(), buffer_.data() + offset);
  }
  void clear() { at_ = buffer_.data(); }
  size_t size() const { return static_cast<size_t>(at_ - buffer_.data()); }
  std::string_view view() const { return {buffer_.data(), size()}; }

 private:
  // The buffer goes on for this long past `end_`, so that a short piece takes one fixed copy.
  static constexpr size_t kSlack = 32;

  // Most pieces are so short that a call to memcpy would take longer than the copy.
  [[gnu::always_inline]] static void copy(const char* from, size_t count, char* to) {
    if (count > 16) {
      std::memcpy(to, from, count);
    } else if (count >= 8) {
      std::memcpy(to, from, 8);
      std::memcpy(to + count - 8, from + count - 8, 8);
    } else if (count >= 4) {
      std::memcpy(to, from, 4);
      std::memcpy(to + count - 4, from + count - 4, 4);
    } else if (count != 0) {
      to[0] = from[0];
      to[count / 2] = from[count / 2];
      to[count - 1] = from[count - 1];
    }
  }

  char* take(size_t count) {
    if (count > static_cast<size_t>(end_ - at_)) [[unlikely]]
      grow(count);
    return std::exchange(at_, at_ + count);
  }
  [[gnu::noinline]] void grow(size_t count) {
    constexpr size_t kLargestStep = 4096;
    const size_t used = size();
    buffer_.resize(used + count + std::min(used, kLargestStep) + kSlack);
    at_ = buffer_.data() + used;
    end_ = buffer_.data() + buffer_.size() - kSlack;
  }

  std::string buffer_ = std::string(4 * kSlack, '\0');
  char* at_ = buffer_.data();
  char* end_ = at_ + buffer_.size() - kSlack;
};

// Writes nothing the first time, and ", " after that.
class Comma {
 public:
  std::string_view operator()() { return std::exchange(isFirst_, false) ? "" : ", "; }

 private:
  bool isFirst_ = true;
};

}  // namespace spirula::text
