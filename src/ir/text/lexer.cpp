#include "ir/text/lexer.h"

#include <algorithm>
#include <cctype>

#include "support/numbers.h"

namespace spirula::ir_text {
namespace {

bool isNameByte(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_' || byte == '.';
}

bool isWordByte(char byte) { return isNameByte(byte) || byte == '|' || byte == '-' || byte == '+'; }

size_t countLeading(std::string_view text, bool (*matches)(char)) {
  return std::ranges::find_if_not(text, matches) - text.begin();
}

}  // namespace

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (const char byte : text) {
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
      quoted += byte;
    } else {
      quoted += fmt::format("\\{:02x}", static_cast<unsigned char>(byte));
    }
  }
  return quoted + '"';
}

bool isSymbolName(std::string_view name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, isNameByte);
}

std::string_view Lexer::peekWord() const {
  return text_.substr(at_, countLeading(text_.substr(at_), isWordByte));
}

bool Lexer::eat(char punctuation) { return peek() == punctuation && !take(1).empty(); }
bool Lexer::eatWord(std::string_view word) {
  return peekWord() == word && !take(word.size()).empty();
}

void Lexer::expect(char punctuation) {
  if (!eat(punctuation)) failExpected(fmt::format("'{}'", punctuation));
}

void Lexer::expectWord(std::string_view word) {
  if (!eatWord(word)) failExpected(fmt::format("'{}'", word));
}

std::string_view Lexer::word(std::string_view expected) {
  if (peekWord().empty()) failExpected(expected);
  return take(peekWord().size());
}

std::string_view Lexer::name() {
  const size_t size = atEnd() ? 0 : countLeading(text_.substr(at_ + 1), isNameByte);
  if (size == 0) failExpected("a name");
  return take(1 + size);
}

std::string Lexer::string() {
  if (peek() != '"') failExpected("a string");
  std::string text;
  for (++at_; peek() != '"'; ++at_) {
    if (peek() == '\n') failExpected("the end of the string");
    if (peek() != '\\') {
      text += peek();
      continue;
    }
    const auto byte = parseNumber<uint8_t>(text_.substr(at_ + 1, 2), 16);
    if (!byte || at_ + 3 >= text_.size()) failExpected("two hexadecimal digits");
    text += static_cast<char>(*byte);
    at_ += 2;
  }
  take(1);
  return text;
}

void Lexer::skipBlankLines() {
  while (eat('\n')) {
  }
}

void Lexer::endLine() {
  if (peek() != '\n') failExpected("the end of the line");
  skipBlankLines();
}

void Lexer::failExpected(std::string_view expected) const { fail(loc(), "expected {}", expected); }

std::string_view Lexer::take(size_t size) {
  const std::string_view token = text_.substr(at_, size);
  at_ += token.size();
  skipSpace();
  return token;
}

void Lexer::skipSpace() {
  at_ = std::min(text_.find_first_not_of(" \t\r", at_), text_.size());
  if (text_.substr(at_).starts_with("//")) at_ = std::min(text_.find('\n', at_), text_.size());
}

}  // namespace spirula::ir_text
