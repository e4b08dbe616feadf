// A cursor over MLIR text. There are no token objects: the cursor always rests on the first
// character of a token, and the parser asks for what it expects there.
#pragma once

#include <array>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/diagnostics.h"
#include "text/names.h"
#include "text/parse/chunk.h"

namespace spirula::text {

// One change that brings old text up to date. The parser notes them as it goes.
struct Edit {
  size_t begin;
  size_t end;
  std::string text;
};

struct Number {
  uint64_t magnitude = 0;
  double real = 0;  // With its sign; only if `isFloat`.
  bool isNegative = false;
  bool isFloat = false;
  bool isHex = false;
};

class Lexer {
 public:
  // A zero byte must follow `text`. Edits are noted only if there is a list for them.
  explicit Lexer(std::string_view text, std::vector<Edit>* edits = nullptr);

  char peek() const { return *at_; }
  bool atEnd() const { return at_ == end_; }
  bool atWord() const { return isWordStart(*at_); }
  bool startsWith(std::string_view prefix) const { return rest().starts_with(prefix); }
  std::string_view rest() const { return {at_, static_cast<size_t>(end_ - at_)}; }
  size_t offset() const { return static_cast<size_t>(at_ - begin_); }
  size_t previousEnd() const { return static_cast<size_t>(previousEnd_ - begin_); }
  Loc loc() const { return Loc{static_cast<uint32_t>(offset() + 1)}; }
  std::string_view textSince(size_t begin) const { return {begin_ + begin, previousEnd() - begin}; }

  struct Mark {
    const char* at;
    const char* previousEnd;
  };
  Mark mark() const { return {at_, previousEnd_}; }
  void reset(Mark mark) {
    at_ = mark.at;
    previousEnd_ = mark.previousEnd;
  }

  // Takes this many characters as a token, and moves to the next.
  void advance(size_t count = 1) {
    const char* at = previousEnd_ = at_ + count;
    if (mayBeSpace(*at)) at = *at == ' ' && !mayBeSpace(at[1]) ? at + 1 : skipSpace(at);
    at_ = at;
  }
  bool eat(char c) {
    if (*at_ != c) return false;
    advance();
    return true;
  }
  void expect(char c) {
    if (!eat(c)) failExpected(c);
  }
  bool eatArrow() {
    if (at_[0] != '-' || at_[1] != '>') return false;
    advance(2);
    return true;
  }
  void expectArrow() {
    if (!eatArrow()) failExpected("'->'");
  }

  // The word at the cursor, or nothing.
  std::string_view peekWord() const {
    return atWord() ? std::string_view(at_, wordEnd(at_)) : std::string_view();
  }
  bool eatWord(std::string_view word) {
    if (*at_ != word[0] || !startsWith(word) || isWordCharacter(at_[word.size()])) return false;
    advance(word.size());
    return true;
  }
  std::string_view word(std::string_view what);
  // An identifier with its sigil, such as "%x", "^bb1", "!spirv.ptr" or "#alias".
  std::string_view peekSigilName() const {
    return {at_, findWordEnd</*WithDash=*/true>(at_ + 1, end_)};
  }
  // What follows the prefix up to the next space, or nothing if the text does not go on with it.
  std::string_view peekAfter(std::string_view prefix) const {
    if (!startsWith(prefix)) return {};
    const char* begin = at_ + prefix.size();
    return {begin, findFirst(begin, end_, [](Chunk chunk) { return chunk.invisible(); })};
  }
  // From `skipped` characters on up to the end of the line, or nothing if that is far off.
  std::string_view peekShortLine(size_t skipped = 0) const {
    const char* begin = at_ + skipped;
    for (const char* at = begin; at - begin != kShortLine; at += Chunk::kSize) {
      const uint32_t ends = Chunk(at, end_).anyOf<'\n', '\r', '\0'>();
      if (ends != 0) return {begin, at + std::countr_zero(ends)};
    }
    return {};
  }
  // For the likes of "%12", without leading zeros. Any other name has size zero.
  struct NumberedName {
    uint32_t number = 0;
    uint32_t size = 0;
  };
  NumberedName peekNumberedName() const {
    constexpr uint32_t kLongest = 8;
    if (!isDigit(at_[1])) return {};
    NumberedName name{static_cast<uint32_t>(at_[1] - '0'), 2};
    for (; isDigit(at_[name.size]); ++name.size) {
      if (name.number == 0 || name.size == kLongest) return {};
      name.number = name.number * 10 + static_cast<uint32_t>(at_[name.size] - '0');
    }
    return isWordCharacter(at_[name.size]) || at_[name.size] == '-' ? NumberedName{} : name;
  }
  std::string_view sigilName(char sigil, std::string_view what) {
    if (*at_ != sigil) failExpected(what);
    const std::string_view name = peekSigilName();
    if (name.size() == 1) failExpected(what);
    advance(name.size());
    return name;
  }
  // These views last as long as the lexer.
  std::string_view string();
  std::string_view symbol();  // Without its '@'.
  std::string_view keep(std::string text) { return kept_.emplace_back(std::move(text)); }

  Number number();
  uint32_t natural(std::string_view what);
  // The "4 x" of a shape.
  uint32_t dimension(std::string_view what);

  // Parses `item, item, ...` and the closing bracket. The list may be empty.
  template <typename Item>
  void listUntil(char close, Item item) {
    if (eat(close)) return;
    do {
      item();
    } while (eat(','));
    if (!eat(close)) failExpectedCommaOr(close);
  }

  // For text whose meaning does not concern us.
  void skipToken();
  void skipBrackets();
  void skipAttribute();
  void skipLocation() {
    if (*at_ == 'l' && eatWord("loc")) skipBrackets();
  }

  [[noreturn]] void failExpected(std::string_view what) const;
  [[noreturn]] void failExpected(char c) const;
  [[noreturn]] void failExpectedCommaOr(char close) const;

  bool isUpgrading() const { return edits_ != nullptr; }
  void replace(size_t begin, size_t end, std::string_view text) {
    if (edits_ != nullptr) edits_->push_back({begin, end, std::string(text)});
  }
  void insert(size_t offset, std::string_view text) { replace(offset, offset, text); }
  // What follows "spirv." in a name that stands at `offset`, or else nothing. Upgrades "spv.".
  std::string_view dialectSuffix(std::string_view name, size_t offset) {
    if (name.starts_with("spirv.")) return name.substr(6);
    if (!name.starts_with("spv.")) return {};
    replace(offset, offset + 3, "spirv");
    return name.substr(4);
  }

  // Counts one level of nesting while it lives.
  class Nesting {
   public:
    explicit Nesting(Lexer& lexer);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --lexer_.depth_; }

   private:
    Lexer& lexer_;
  };

  // Parses what an alias stands for, at `offset`, and comes back.
  template <typename Parse>
  void detour(size_t offset, Parse parse) {
    const Nesting nesting(*this);
    const Mark back = mark();
    at_ = begin_ + offset;
    // The alias's own text is upgraded where it stands.
    const size_t editCount = edits_ != nullptr ? edits_->size() : 0;
    parse();
    if (edits_ != nullptr) edits_->resize(editCount);
    const size_t length = this->offset() - offset;
    reset(back);
    chargeDetour(length);
  }

 private:
  static constexpr int kShortLine = 4 * Chunk::kSize;

  const char* wordEnd(const char* at) const { return findWordEnd(at, end_); }
  static bool mayBeSpace(char c) {
    static constexpr std::array<bool, 256> kTable = [] {
      std::array<bool, 256> table{};
      table[' '] = table['\n'] = table['\t'] = table['\r'] = table['/'] = true;
      return table;
    }();
    return kTable[static_cast<unsigned char>(c)];
  }
  const char* skipSpace(const char* at) const;
  const char* skipAnySpace(const char* at) const;
  const char* stringEnd() const;
  std::string_view escapedString();
  void skipAtom();
  void chargeDetour(size_t length);

  const char* begin_;
  const char* end_;
  const char* at_;
  const char* previousEnd_;
  std::vector<Edit>* edits_;
  std::deque<std::string> kept_;
  uint32_t depth_ = 0;
  size_t detourBudget_;
};

inline size_t offsetOf(Loc loc) { return loc.raw - 1; }

// The value of a hexadecimal digit, or -1.
int hexDigit(char c);

}  // namespace spirula::text
