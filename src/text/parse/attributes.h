// Attributes. Those of the op at hand lie in one reused array, each followed by its children.
#pragma once

#include <algorithm>

#include "text/parse/type_parser.h"

namespace spirula::text {

class AttrList;

struct Attr {
  enum Kind : uint8_t {
    Unit,
    Bool,
    Integer,
    Float,
    String,
    Word,  // A bare name inside a dialect attribute, or several joined by '|'.
    Symbol,
    Type,
    FunctionType,  // Its children are types; those of results have the key "result".
    StandIn,       // A type that is not defined yet.
    Array,
    Dictionary,
    Dense,    // Its one child is the literal.
    Dialect,  // `#spirv.name<children>`
    Foreign,
  };

  Kind kind = Unit;
  uint32_t size = 1;  // With all that it contains.
  Loc loc{};
  Id type{};  // For a number or a `Dense`, if the text gives one of SPIR-V's.
  std::string_view key{};
  std::string_view text{};
  Number number{};

  AttrList children() const;
  // An array's or a dialect attribute's children; for anything else, just itself.
  AttrList items() const;

  // These fail if the attribute is of another kind. A word may be negative.
  const Attr& expect(Kind wanted) const;
  uint32_t asWord() const;
  uint32_t asEnum(OperandKind enumKind) const;
  std::string_view asString() const;
};

// Siblings. It is valid until the parser adds another attribute.
class AttrList {
 public:
  struct Iterator {
    const Attr* at;
    const Attr& operator*() const { return *at; }
    void operator++() { at += at->size; }
    bool operator==(const Iterator&) const = default;
  };

  AttrList() = default;
  AttrList(const Attr* begin, const Attr* end) : begin_(begin), end_(end) {}

  Iterator begin() const { return {begin_}; }
  Iterator end() const { return {end_}; }
  bool empty() const { return begin_ == end_; }
  size_t count() const;
  const Attr& front() const { return *begin_; }
  const Attr& take() { return *std::exchange(begin_, begin_ + begin_->size); }

  const Attr* find(std::string_view key) const;
  const Attr& require(std::string_view key, Loc owner) const;

 private:
  const Attr* begin_ = nullptr;
  const Attr* end_ = nullptr;
};

inline AttrList Attr::children() const { return {this + 1, this + size}; }

class AttributeParser {
 public:
  AttributeParser(Lexer& lexer, TypeParser& types, Aliases& aliases)
      : lex_(lexer), types_(types), aliases_(aliases) {}

  // Ops inside a region add theirs after those of the op around them, and release them again.
  size_t mark() const { return size_; }
  AttrList since(size_t mark) const { return {pool_.data() + mark, pool_.data() + size_}; }
  void release(size_t mark) { size_ = mark; }

  // Each of these adds to the list.
  void parse(std::string_view key = {});
  void parseEntry();
  void parseOptionalEntries() {
    if (lex_.peek() == '{') parseEntries();
  }
  void parseSymbol(std::string_view key);
  void parseType(std::string_view key);
  // An enumerant that custom syntax spells bare or in quotes.
  void parseName(std::string_view key);
  void add(const Attr& attribute) {
    if (size_ == pool_.size()) pool_.emplace_back();
    pool_[size_++] = attribute;
  }
  // An attribute whose children are those that `fill` adds.
  template <typename Fill>
  void addParent(Attr::Kind kind, std::string_view key, Fill fill) {
    const Lexer::Nesting nesting(lex_);
    const size_t index = mark();
    add({.kind = kind, .loc = lex_.loc(), .key = key});
    fill();
    pool_[index].size = static_cast<uint32_t>(size_ - index);
  }

  // `A` or `A|B`.
  std::string_view parseWords();

 private:
  void parseEntries();
  void parseNumber(std::string_view key, bool mayHaveType);
  void parseKeyword(std::string_view key);
  void parseFunctionType(std::string_view key);
  void parseDense(std::string_view key);
  void parseDenseLiteral();
  Id parseValueType();
  void parseHashed(std::string_view key);
  void parseParameter();
  void skipForeign(std::string_view key);
  void upgradeDictionary(size_t index, std::string_view name);

  Lexer& lex_;

  TypeParser& types_;
  Aliases& aliases_;
  std::vector<Attr> pool_;
  size_t size_ = 0;  // Of the part that is in use.
};

}  // namespace spirula::text
