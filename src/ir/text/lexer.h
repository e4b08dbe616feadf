// The tokens of the IR's text, and the spellings on which its printer and parser must agree.
#pragma once

#include <string>
#include <string_view>

#include "spec/spec.h"
#include "support/diagnostics.h"

namespace spirula::ir_text {

std::string quote(std::string_view text);
// Whether it can follow a sigil, and is no number.
bool isSymbolName(std::string_view name);
// Whether the word after `@` is also the OpName.
inline bool takesSymbolName(Op op) {
  return op == Op::Function || op == Op::Variable || op == Op::UntypedVariableKHR;
}

// A cursor that rests on the first character of a token. The end of a line is a token.
class Lexer {
 public:
  Lexer(std::string_view text, size_t start) : text_(text), at_(start) { skipSpace(); }

  Loc loc() const { return Loc{static_cast<uint32_t>(at_ + 1)}; }
  bool atEnd() const { return at_ == text_.size(); }
  char peek() const { return atEnd() ? '\n' : text_[at_]; }
  // A name, a number, or the names of a mask's bits. Empty before anything else.
  std::string_view peekWord() const;

  bool eat(char punctuation);
  bool eatWord(std::string_view word);
  void expect(char punctuation);
  void expectWord(std::string_view word);
  std::string_view word(std::string_view expected);
  // With its sigil.
  std::string_view name();
  std::string string();

  void skipBlankLines();
  void endLine();
  [[noreturn]] void failExpected(std::string_view expected) const;

 private:
  std::string_view take(size_t size);
  void skipSpace();

  std::string_view text_;
  size_t at_;
};

}  // namespace spirula::ir_text
