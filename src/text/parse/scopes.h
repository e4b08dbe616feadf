// What the names of symbols and values stand for. Both may be used before they are defined.
#pragma once

#include <optional>

#include "ir/rewriter.h"
#include "text/fragments.h"
#include "text/name_table.h"
#include "text/parse/lexer.h"

namespace spirula::text {

// A symbol's id is reserved when it is first named, and the definition fills it in.
class Symbols {
 public:
  explicit Symbols(Module& m) : m_(m) {}

  Id refer(std::string_view name, Loc loc);
  Id define(std::string_view name, Loc loc);
  // Refers to a symbol whose value must have this type.
  Id referAs(std::string_view name, Id type, Loc loc);
  // The type of a symbol that is already defined, or else none.
  Id knownType(std::string_view name) {
    const Symbol* symbol = table_.find(name);
    return symbol != nullptr ? m_.typeOf(symbol->id) : Id{};
  }
  // Fails unless every reference is to a defined symbol of the right type.
  void finish();

 private:
  struct Symbol {
    Id id;
    Loc firstUse;
    bool isDefined = false;
  };
  struct TypedUse {
    uint32_t symbol;
    Id type;
    Loc loc;
  };

  uint32_t indexOf(std::string_view name, Loc loc);
  void check(const TypedUse& use);

  Module& m_;
  NameTable<Symbol> table_;
  std::vector<TypedUse> earlyUses_;
};

// One mention of a value. Its type comes later in the op, and then it can be resolved.
struct Use {
  uint32_t name = 0;
  Loc loc;
  Id type{};
};

// A name lasts until the end of the region that defines it.
class Values {
 public:
  Values(Lexer& lexer, Module& m) : lex_(lexer), m_(m) {}

  // The number by which the other methods know a name, which has its '%'.
  uint32_t indexOf(std::string_view name) { return table_.indexOf(name); }
  std::string_view nameAt(uint32_t index) const { return table_.nameAt(index); }
  [[gnu::always_inline]] uint32_t parseName(std::string_view what) {
    if (lex_.peek() != '%') lex_.failExpected(what);
    const auto [number, size] = lex_.peekNumberedName();
    if (size == 0 || number >= numbered_.size() || numbered_[number] == 0)
      return parseOtherName(what);
    lex_.advance(size);
    return numbered_[number] - 1;
  }
  [[gnu::always_inline]] Use parseUse() {
    const Loc loc = lex_.loc();
    const uint32_t name = parseName("a value");
    return {lex_.peek() == '#' ? parseResultNumber(name) : name, loc};
  }
  // The type of a value that is already defined, or else none.
  Id knownType(const Use& use) { return table_.at(use.name).type; }
  // Without a type in `use`, takes that of the definition.
  Id resolve(Use& use) {
    const Value& value = table_.at(use.name);
    return value.type && value.type == use.type ? value.id : resolveSlowly(use);
  }

  // The type is the one that the text gives it.
  [[gnu::always_inline]] void define(uint32_t name, Id id, Id type, Loc loc) {
    Value& value = table_.at(name);
    if (value.id) defineUsed(name, id, type, loc);
    value = {id, type};
    defined_.push_back(name);
  }
  void define(std::string_view name, Id id, Id type, Loc loc) {
    define(indexOf(name), id, type, loc);
  }
  size_t enterRegion() const { return defined_.size(); }
  void leaveRegion(size_t mark);
  // Patches the uses that came before their definitions, and fails if one has none.
  void finishFunction(Function& function);
  // A stand-in for something that is only named so far, and what to put in its place.
  void replace(Id placeholder, Id id) {
    replacements_.add(placeholder, id);
    hasReplacements_ = true;
  }
  Id replacementOf(Id id) { return hasReplacements_ ? replacements_.resolve(id) : id; }

  // For an op that stands in foreign text, whose values are not ours.
  void setResolver(OperandResolver resolver) { resolver_ = resolver; }

 private:
  struct Value {
    Id id;
    Id type;
    bool isForward = false;
  };

  uint32_t parseOtherName(std::string_view what);
  uint32_t parseResultNumber(uint32_t name);
  void defineUsed(uint32_t index, Id id, Id type, Loc loc);
  Id resolveSlowly(Use& use);

  Lexer& lex_;
  Module& m_;
  NameTable<Value> table_;
  // For "%12", its place in `table_` plus one: most names are numbers, and this spares the hash.
  std::vector<uint32_t> numbered_;
  std::vector<uint32_t> defined_;
  std::vector<Use> forwardUses_;
  Replacements replacements_;
  bool hasReplacements_ = false;
  std::optional<OperandResolver> resolver_;
};

}  // namespace spirula::text
