// The classes of characters in MLIR's tokens.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace spirula::from_mlir {

constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool isLetter(char c) { return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_'; }

// A table, since the outline asks this of nearly every byte of the input.
inline constexpr std::array<bool, 256> kWordParts = [] {
  std::array<bool, 256> table{};
  for (size_t i = 0; i < 128; ++i) {
    const auto c = static_cast<char>(i);
    table[i] = isLetter(c) || isDigit(c) || c == '.' || c == '$';
  }
  return table;
}();
constexpr bool isWordPart(char c) { return kWordParts[static_cast<unsigned char>(c)]; }

constexpr size_t wordEnd(std::string_view text, size_t at) {
  while (at < text.size() && isWordPart(text[at])) ++at;
  return at;
}

// The end of a name that follows `%`, `#`, `!` or `^`, which may also hold dashes.
constexpr size_t suffixEnd(std::string_view text, size_t at) {
  if (at < text.size() && isDigit(text[at])) {
    while (at < text.size() && isDigit(text[at])) ++at;
    return at;
  }
  while (at < text.size() && (isWordPart(text[at]) || text[at] == '-')) ++at;
  return at;
}

// Past the string that opens at `at`.
constexpr size_t stringEnd(std::string_view text, size_t at) {
  for (++at; at < text.size() && text[at] != '"' && text[at] != '\n'; ++at) {
    if (text[at] == '\\') ++at;
  }
  return std::min(at + 1, text.size());
}

constexpr size_t lineEnd(std::string_view text, size_t at) {
  return std::min(text.find('\n', at), text.size());
}

}  // namespace spirula::from_mlir
