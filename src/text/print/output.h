// Text that grows at its end, with less checking for each piece than std::string does.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>
#include <utility>

namespace spirula::text {

// Most pieces are so short that a call to memcpy would take longer than the copy. Returns the end.
[[gnu::always_inline]] inline char* copyShort(std::string_view text, char* to) {
  const char* const from = text.data();
  const size_t count = text.size();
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
  return to + count;
}

class Output {
 public:
  struct Piece {
    uint32_t offset = 0, size = 0;
  };

  // A part of some `Output`, until that grows. It can be read for `kSlack` bytes, however short.
  struct Padded {
    const char* data;
    size_t size;
  };
  class Cursor;

  explicit Output(size_t expectedSize) { grow(expectedSize); }
  Output() : Output(0) {}
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output() { std::free(begin_); }

  [[gnu::always_inline]] Output& operator<<(std::string_view text) {
    copyShort(text, take(text.size()));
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
  inline Output& operator<<(Padded text);
  inline Output& indent(size_t depth);

  Padded operator[](Piece piece) const { return {begin_ + piece.offset, piece.size}; }
  // From `offset` to the end.
  Piece pieceFrom(size_t offset) const {
    return {static_cast<uint32_t>(offset), static_cast<uint32_t>(size() - offset)};
  }

  void insert(size_t offset, std::string_view text) {
    char* oldEnd = take(text.size());
    std::copy_backward(begin_ + offset, oldEnd, at_);
    std::copy(text.begin(), text.end(), begin_ + offset);
  }
  void overwrite(size_t offset, std::string_view text) { copyShort(text, begin_ + offset); }
  void dropFirst(size_t count) { at_ = std::copy(begin_ + count, at_, begin_); }
  void clear() { at_ = begin_; }
  size_t size() const { return static_cast<size_t>(at_ - begin_); }
  std::string_view view() const { return {begin_, size()}; }

 private:
  // The buffer goes on for this long past `end_`, so that a short piece takes one fixed copy.
  static constexpr size_t kSlack = 32;

  char* take(size_t count) {
    if (count > static_cast<size_t>(end_ - at_)) [[unlikely]]
      grow(count);
    return std::exchange(at_, at_ + count);
  }
  // Unlike a string's, this neither clears the new part nor always copies the old.
  [[gnu::noinline]] void grow(size_t count) {
    const size_t used = size(), capacity = used + used / 2 + count + 3 * kSlack;
    void* const larger = std::realloc(begin_, capacity + kSlack);
    if (larger == nullptr) throw std::bad_alloc();
    begin_ = static_cast<char*>(larger);
    at_ = begin_ + used;
    end_ = begin_ + capacity;
  }

  char *begin_ = nullptr, *at_ = nullptr, *end_ = nullptr;
};

// Writes to an `Output`, which nothing else may touch meanwhile. The position stays in a register,
// where the compiler must reload the output's own after each character.
class Output::Cursor {
 public:
  explicit Cursor(Output& out) : out_(out), at_(out.at_) {}
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  ~Cursor() { out_.at_ = at_; }

  [[gnu::always_inline]] Cursor& operator<<(Padded text) {
    char* to = take(text.size);
    std::memcpy(to, text.data, kSlack);
    for (size_t done = kSlack; done < text.size; done += kSlack) {
      std::memcpy(to + done, text.data + done, kSlack);
    }
    return *this;
  }
  [[gnu::always_inline]] void indent(size_t depth) {
    char* to = take(2 * depth);
    std::memset(to, ' ', kSlack);
    if (2 * depth > kSlack) std::memset(to, ' ', 2 * depth);
  }

 private:
  [[gnu::always_inline]] char* take(size_t count) {
    if (count > static_cast<size_t>(out_.end_ - at_)) [[unlikely]] {
      out_.at_ = at_;
      out_.grow(count);
      at_ = out_.at_;
    }
    return std::exchange(at_, at_ + count);
  }

  Output& out_;
  char* at_;
};

[[gnu::always_inline]] Output& Output::operator<<(Padded text) {
  Cursor(*this) << text;
  return *this;
}

[[gnu::always_inline]] Output& Output::indent(size_t depth) {
  Cursor(*this).indent(depth);
  return *this;
}

// Writes nothing the first time, and ", " after that.
class Comma {
 public:
  std::string_view operator()() { return std::exchange(isFirst_, false) ? "" : ", "; }

 private:
  bool isFirst_ = true;
};

}  // namespace spirula::text
