// Handles and operand words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace spirula {

// Names an instruction, and so the type, value, block or function that it defines. Instructions
// without a result have one too. Ids are dense, and zero is "none".
struct Id {
  uint32_t raw = 0;
  explicit operator bool() const { return raw != 0; }
  bool operator==(const Id&) const = default;
  bool operator<(const Id& other) const { return raw < other.raw; }
};

// One word of an instruction: an id, an enumerant or (part of) a literal.
struct Operand {
  uint32_t word = 0;

  Operand() = default;
  Operand(Id id) : word(id.raw) {}
  Operand(uint32_t literal) : word(literal) {}
  template <typename Enum>
    requires std::is_enum_v<Enum>
  Operand(Enum value) : word(static_cast<uint32_t>(value)) {}

  Id id() const { return Id{word}; }
  bool operator==(const Operand&) const = default;
};

// A borrowed list, for arguments: a braced list, a vector or a span.
template <typename T>
class ListRef : public std::span<const T> {
 public:
  ListRef() = default;
  ListRef(std::initializer_list<T> items) : std::span<const T>(items.begin(), items.size()) {}
  ListRef(const std::vector<T>& items) : std::span<const T>(items) {}
  ListRef(std::span<const T> items) : std::span<const T>(items) {}
  ListRef(std::span<T> items) : std::span<const T>(items) {}
};
using Operands = ListRef<Operand>;
using Ids = ListRef<Id>;

// There are seldom more than four, for which a call or a vector loop costs more than the copy.
inline void copyFew(Operands from, void* to) {
  const auto copy = [&](size_t first, size_t count) {
    std::memcpy(static_cast<std::byte*>(to) + 4 * first, from.data() + first, 4 * count);
  };
  if (from.size() > 4) {
    copy(0, from.size());
  } else if (from.size() >= 2) {
    copy(0, 2);
    copy(from.size() - 2, 2);
  } else if (from.size() == 1) {
    copy(0, 1);
  }
}

// Strings are packed as in the binary form: four bytes a word, with a closing zero.
void appendString(std::vector<Operand>& operands, std::string_view text);
std::string_view readString(Operands operands);
constexpr size_t stringWords(std::string_view text) { return text.size() / 4 + 1; }

}  // namespace spirula
