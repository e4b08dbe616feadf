// The classes of characters in MLIR's tokens.
#pragma once

#include <algorithm>
#include <string_view>

#include "text/names.h"

namespace spirula::from_mlir {

using text::isDigit, text::isWordCharacter, text::isWordStart;

constexpr size_t wordEnd(std::string_view text, size_t at) {
  while (at < text.size() && isWordCharacter(text[at])) ++at;
  return at;
}

// The end of a name that follows `%`, `#`, `!` or `^`, which may also hold dashes.
constexpr size_t suffixEnd(std::string_view text, size_t at) {
  if (at < text.size() && isDigit(text[at])) {
    while (at < text.size() && isDigit(text[at])) ++at;
    return at;
  }
  while (at < text.size() && (isWordCharacter(text[at]) || text[at] == '-')) ++at;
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
