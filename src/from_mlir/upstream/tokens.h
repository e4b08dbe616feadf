// Reading MLIR text without its parser, which would need every dialect that host code uses.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace spirula::from_mlir {

// A token is a word, a string with its quotes, a name with its sigil, `->` or one character.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : text_(text) {}

  // Passes over blanks and comments. Empty at the end.
  std::string_view next();
  size_t end() const { return at_; }  // Of the last token.

 private:
  std::string_view text_;
  size_t at_ = 0;
};

// Whether the token is this name of an op or attribute, with or without quotes.
bool isNamed(std::string_view token, std::string_view name);
bool mentionsAny(std::string_view text, std::initializer_list<std::string_view> names);

// What a string or a symbol's `@name` stands for.
std::string valueOf(std::string_view token);
std::string stringLiteral(std::string_view bytes);

}  // namespace spirula::from_mlir
