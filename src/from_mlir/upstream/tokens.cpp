#include "from_mlir/upstream/tokens.h"

#include <algorithm>
#include <charconv>

#include "from_mlir/input/characters.h"

namespace spirula::from_mlir {

std::string_view Tokens::next() {
  while (true) {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    if (text_.substr(at_, 2) != "//") break;
    at_ = lineEnd(text_, at_);
  }
  if (at_ == text_.size()) return {};
  const size_t start = at_;
  const std::string_view two = text_.substr(at_, 2);
  if (two[0] == '"' || two == "@\"") {
    at_ = stringEnd(text_, two[0] == '"' ? at_ : at_ + 1);
  } else if (isWordCharacter(two[0]) || two.find_first_of("@%^#!") == 0) {
    at_ = wordEnd(text_, at_ + 1);
  } else {
    at_ += two == "->" ? 2 : 1;
  }
  return text_.substr(start, at_ - start);
}

bool isNamed(std::string_view token, std::string_view name) {
  return token == name ||
         (token.size() == name.size() + 2 && token[0] == '"' && token.substr(1).starts_with(name));
}

bool mentionsAny(std::string_view text, std::initializer_list<std::string_view> names) {
  Tokens tokens(text);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (std::ranges::any_of(names, [&](auto name) { return isNamed(token, name); })) return true;
  }
  return false;
}

std::string valueOf(std::string_view token) {
  if (token.starts_with('@')) token.remove_prefix(1);
  if (!token.starts_with('"')) return std::string(token);
  std::string bytes;
  for (size_t at = 1; at + 1 < token.size(); ++at) {
    if (token[at] != '\\') {
      bytes += token[at];
      continue;
    }
    const char *digits = &token[++at], *end = digits + std::min<size_t>(2, token.size() - at);
    unsigned char byte = *digits == 'n' ? '\n' : *digits == 't' ? '\t' : *digits;
    if (std::from_chars(digits, end, byte, 16).ptr == digits + 2) ++at;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string stringLiteral(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string text(1, '"');
  for (const unsigned char byte : bytes) {
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
      text += static_cast<char>(byte);
    } else {
      text.append({'\\', kDigits[byte >> 4], kDigits[byte & 15]});
    }
  }
  return text + '"';
}

}  // namespace spirula::from_mlir
