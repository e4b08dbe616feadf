#include "text/parse/lexer.h"

#include <charconv>
#include <cstdlib>

#include "support/limits.h"

namespace spirula::text {
namespace {

// Aliases of aliases can double the text at each step, so what they stand for is bounded.
constexpr size_t kDetourFactor = 64, kDetourAllowance = size_t{1} << 22;

char closerOf(char open) {
  switch (open) {
  case '(': return ')';
  case '[': return ']';
  case '{': return '}';
  case '<': return '>';
  default: return 0;
  }
}

const char* skipDigits(const char* at) {
  while (isDigit(*at)) ++at;
  return at;
}

// From just after the integer part.
const char* fractionEnd(const char* at) {
  at = skipDigits(at + 1);
  if (*at != 'e' && *at != 'E') return at;
  const char* exponent = at[1] == '-' || at[1] == '+' ? at + 2 : at + 1;
  return isDigit(*exponent) ? skipDigits(exponent) : at;
}

std::string unescape(std::string_view text, Loc loc) {
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\\') {
      result += text[at];
      continue;
    }
    const char c = text[++at];
    if (c == 'n' || c == 't') {
      result += c == 'n' ? '\n' : '\t';
    } else if (c == '"' || c == '\\') {
      result += c;
    } else if (at + 1 < text.size() && hexDigit(c) >= 0 && hexDigit(text[at + 1]) >= 0) {
      result += static_cast<char>(hexDigit(c) * 16 + hexDigit(text[++at]));
    } else {
      fail(Loc{loc.raw + static_cast<uint32_t>(at)},
           R"(unknown escape in a string; use \", \\, \n, \t or two hexadecimal digits)");
    }
  }
  return result;
}

}  // namespace

int hexDigit(char c) {
  if (isDigit(c)) return c - '0';
  const int lower = c | 0x20;
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

Lexer::Lexer(std::string_view text, std::vector<Edit>* edits)
    : begin_(text.empty() ? "" : text.data()),
      end_(begin_ + text.size()),
      at_(begin_),
      previousEnd_(begin_),
      edits_(edits),
      detourBudget_(kDetourAllowance + kDetourFactor * text.size()) {
  at_ = skipSpace(at_);
}

const char* Lexer::skipSpace(const char* at) const {
  // Nearly always, this is the end of a line and the indentation of the next.
  if (end_ - at > Chunk::kSize) {
    at += std::countr_one(Chunk(at).anyOf<' ', '\n'>());
    if (!mayBeSpace(*at)) return at;
  }
  return skipAnySpace(at);
}

[[gnu::noinline]] const char* Lexer::skipAnySpace(const char* at) const {
  for (;;) {
    at = findFirst(at, end_, [](Chunk chunk) { return chunk.anyOf<' ', '\n'>() ^ Chunk::kAll; });
    if (*at == '\t' || *at == '\r') {
      ++at;
    } else if (at[0] == '/' && at[1] == '/') {
      do {
        at = findAnyOf<'\n', '\r'>(at + 1, end_);
      } while (*at == 0 && at != end_);
    } else {
      return at;
    }
  }
}

std::string_view Lexer::word(std::string_view what) {
  const std::string_view found = peekWord();
  if (found.empty()) failExpected(what);
  advance(found.size());
  return found;
}

const char* Lexer::stringEnd() const {
  const char* at = at_ + 1;
  for (; *at != '"'; ++at) {
    if (*at == '\\') ++at;
    if (at == end_ || *at == '\n') fail(loc(), "this string has no closing quote on its line");
  }
  return at + 1;
}

std::string_view Lexer::string() {
  if (*at_ != '"') failExpected("a string");
  const char* end = findAnyOf<'"', '\\', '\n'>(at_ + 1, end_);
  if (*end != '"') return escapedString();
  const std::string_view text(at_ + 1, end);
  advance(text.size() + 2);
  return text;
}

std::string_view Lexer::escapedString() {
  const Loc start = loc();
  const std::string_view text(at_ + 1, stringEnd() - 1);
  advance(text.size() + 2);
  return keep(unescape(text, start));
}

std::string_view Lexer::symbol() {
  if (*at_ != '@' || (at_[1] != '"' && !isWordStart(at_[1]))) failExpected("a symbol, such as @f");
  ++at_;
  return *at_ == '"' ? string() : word("a symbol");
}

Number Lexer::number() {
  const Loc start = loc();
  Number result;
  result.isNegative = eat('-');
  if (!isDigit(*at_)) failExpected("a number");
  const char* end = at_;
  // Short decimal integers are by far the commonest.
  for (; isDigit(*end) && end - at_ < 9; ++end) {
    result.magnitude = result.magnitude * 10 + static_cast<uint64_t>(*end - '0');
  }
  if (!isWordCharacter(*end)) {
    advance(static_cast<size_t>(end - at_));
    return result;
  }
  result.isHex = at_[0] == '0' && at_[1] == 'x' && hexDigit(at_[2]) >= 0;
  const auto [integerEnd, error] =
      std::from_chars(result.isHex ? at_ + 2 : at_, end_, result.magnitude, result.isHex ? 16 : 10);
  end = integerEnd;
  if (*end != '.' || result.isHex) {
    if (error != std::errc()) fail(start, "this integer does not fit in 64 bits");
    advance(static_cast<size_t>(end - at_));
    return result;
  }
  const char* realEnd = fractionEnd(end);
  if (std::from_chars(at_, realEnd, result.real).ec != std::errc()) {
    fail(start, "this number is outside the range of f64");
  }
  if (result.isNegative) result.real = -result.real;
  result.isFloat = true;
  advance(static_cast<size_t>(realEnd - at_));
  return result;
}

uint32_t Lexer::natural(std::string_view what) {
  const Loc start = loc();
  if (*at_ != '-' && !isDigit(*at_)) failExpected(what);
  const Number value = number();
  if (value.isNegative) fail(start, "{} cannot be negative", what);
  if (value.isFloat || value.magnitude > UINT32_MAX) {
    fail(start, "{} must be an integer of at most 32 bits", what);
  }
  return static_cast<uint32_t>(value.magnitude);
}

uint32_t Lexer::dimension(std::string_view what) {
  if (!isDigit(*at_)) failExpected(what);
  uint32_t size = 0;
  const auto [end, error] = std::from_chars(at_, end_, size);
  if (error != std::errc()) fail(loc(), "{} must fit in 32 bits", what);
  if (size == 0) fail(loc(), "{} must be greater than zero", what);
  advance(static_cast<size_t>(end - at_));
  expect('x');
  return size;
}

void Lexer::skipToken() {
  if (atEnd()) failExpected("more text");
  if (*at_ == '"') return advance(static_cast<size_t>(stringEnd() - at_));
  if (eatArrow()) return;
  const bool hasSigil = std::string_view("#!%@^").find(*at_) != std::string_view::npos;
  if (!hasSigil && !isWordCharacter(*at_)) return advance();
  const std::string_view name(at_ + 1, wordEnd(at_ + 1));
  if (*at_ == '#' || *at_ == '!') dialectSuffix(name, offset() + 1);
  advance(name.size() + 1);
}

void Lexer::skipBrackets() {
  if (closerOf(*at_) == 0) failExpected("an opening bracket");
  const Loc start = loc();
  std::string closers;
  do {
    if (atEnd()) fail(start, "this bracket is never closed");
    if (const char closer = closerOf(*at_); closer != 0 && !startsWith("<=")) {
      closers += closer;
    } else if (!closers.empty() && *at_ == closers.back() && !startsWith(">=")) {
      closers.pop_back();
    } else if (*at_ == ')' || *at_ == ']' || *at_ == '}') {
      failExpected(closers.back());
    }
    skipToken();
  } while (!closers.empty());
}

void Lexer::skipAtom() {
  if (*at_ == '-' || isDigit(*at_)) {
    number();
  } else if (closerOf(*at_) != 0) {
    skipBrackets();
  } else {
    if (*at_ == '@' && at_[1] == '"') ++at_;
    skipToken();
    while (at_ == previousEnd_ && closerOf(*at_) != 0) skipBrackets();
    if (*at_ == '<') skipBrackets();
  }
}

void Lexer::skipAttribute() {
  do {
    skipAtom();
  } while (eatArrow() || (eat(':') && (eat(':'), true)));
}

void Lexer::failExpected(std::string_view what) const {
  if (atEnd())
    fail(Loc{static_cast<uint32_t>(previousEnd() + 1)}, "expected {}, but the text ends", what);
  if (*at_ <= ' ' || *at_ > '~') {
    fail(loc(), "expected {}, found the byte {:#04x}", what, static_cast<unsigned char>(*at_));
  }
  const bool isName = isWordCharacter(*at_) || *at_ == '%' || *at_ == '!' || *at_ == '@';
  const std::string_view found(at_, isName ? wordEnd(at_ + 1) : at_ + 1);
  fail(loc(), "expected {}, found '{}'", what, found.substr(0, 40));
}

void Lexer::failExpected(char c) const { failExpected(fmt::format("'{}'", c)); }

void Lexer::failExpectedCommaOr(char close) const {
  failExpected(fmt::format("',' or '{}'", close));
}

Lexer::Nesting::Nesting(Lexer& lexer) : lexer_(lexer) {
  if (lexer.depth_ == limits::kNestingDepth) {
    fail(lexer.loc(), "the text nests more than {} levels deep", limits::kNestingDepth);
  }
  ++lexer.depth_;
}

void Lexer::chargeDetour(size_t length) {
  if (length > detourBudget_) {
    fail(loc(), "the aliases stand for more than {} times the size of the text", kDetourFactor);
  }
  detourBudget_ -= length;
}

}  // namespace spirula::text
