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
  Output& operator<<(std::string_view text) {
    std::copy(text.begin(), text.end(), room(text.size()));
    size_ += text.size();
    return *this;
  }
  Output& operator<<(char c) {
    *room(1) = c;
    ++size_;
    return *this;
  }
  Output& operator<<(uint32_t number) {
    constexpr size_t kDigits = 10;
    char* begin = room(kDigits);
    size_ += static_cast<size_t>(std::to_chars(begin, begin + kDigits, number).ptr - begin);
    return *this;
  }
  Output& indent(size_t depth) {
    std::memset(room(2 * depth), ' ', 2 * depth);
    size_ += 2 * depth;
    return *this;
  }

  void insert(size_t offset, std::string_view text) {
    char* end = room(text.size());
    char* at = buffer_.data() + offset;
    std::copy_backward(at, end, end + text.size());
    std::copy(text.begin(), text.end(), at);
    size_ += text.size();
  }
  // Pages are not touched until they are written.
  void reserve(size_t capacity) { buffer_.reserve(capacity); }
  void clear() { size_ = 0; }
  size_t size() const { return size_; }
  std::string_view view() const { return {buffer_.data(), size_}; }
  std::string take() && {
    buffer_.resize(size_);
    return std::move(buffer_);
  }

 private:
  char* room(size_t count) {
    constexpr size_t kStep = 4096;
    if (count > buffer_.size() - size_) buffer_.resize(size_ + count + kStep);
    return buffer_.data() + size_;
  }

  std::string buffer_;
  size_t size_ = 0;
};

// Writes nothing the first time, and ", " after that.
class Comma {
 public:
  std::string_view operator()() { return std::exchange(isFirst_, false) ? "" : ", "; }

 private:
  bool isFirst_ = true;
};

}  // namespace spirula::text
