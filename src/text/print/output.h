// Text that grows at its end, with less checking for each piece than std::string does.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

namespace spirula::text {

class Output {
 public:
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
  // The first `count` characters.
  template <size_t Size>
  void appendPrefix(const std::array<char, Size>& characters, size_t count) {
    std::memcpy(take(Size), characters.data(), Size);
    at_ -= Size - count;
  }
  Output& indent(size_t depth) {
    std::memset(take(2 * depth), ' ', 2 * depth);
    return *this;
  }

  void insert(size_t offset, std::string_view text) {
    char* oldEnd = take(text.size());
    std::copy_backward(buffer_.data() + offset, oldEnd, at_);
    std::copy(text.begin(), text.end(), buffer_.data() + offset);
  }
  // Only while it is empty. Pages are not touched until they are written.
  void reserve(size_t capacity) {
    buffer_.reserve(capacity);
    at_ = end_ = buffer_.data();
  }
  void clear() { at_ = buffer_.data(); }
  size_t size() const { return static_cast<size_t>(at_ - buffer_.data()); }
  std::string_view view() const { return {buffer_.data(), size()}; }
  std::string finish() && {
    buffer_.resize(size());
    return std::move(buffer_);
  }

 private:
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
    constexpr size_t kStep = 4096;
    const size_t used = size();
    buffer_.resize(used + count + kStep);
    at_ = buffer_.data() + used;
    end_ = buffer_.data() + buffer_.size();
  }

  std::string buffer_;
  char* at_ = buffer_.data();
  char* end_ = at_;
};

// Writes nothing the first time, and ", " after that.
class Comma {
 public:
  std::string_view operator()() { return std::exchange(isFirst_, false) ? "" : ", "; }

 private:
  bool isFirst_ = true;
};

}  // namespace spirula::text
