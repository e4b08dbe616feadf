// The names of one function's values and blocks, and its ops for the constants and symbols that it
// uses. Make one for a module.
#pragma once

#include "analysis/cfg.h"
#include "text/print/declarations.h"

namespace spirula::text {

class Locals {
 public:
  explicit Locals(Declarations& declarations)
      : declarations_(declarations), m_(declarations.m), locals_(m_.bound()) {}

  void enter(const Function& function);
  bool isLocal(Id id) const { return blockOf(id) != kNoBlock; }
  BlockIndex blockOf(Id id) const {
    const uint32_t place = locals_[id.raw].place;
    return place > prologuePlace_ ? place - prologuePlace_ - 1 : kNoBlock;
  }

  // With its sigil.
  struct Name {
    uint32_t offset = 0;  // In `names_`, where its size comes just before it. Zero for none.
  };
  // One that the function does not have yet: after the id's OpName, or else a number.
  Name newName(Id id) { return newName(id, values_); }
  void setName(Id id, Name name) { locals_[id.raw].name = name; }
  Output::Padded text(Name name) const {
    const Output::Padded padded = names_[{name.offset}];
    uint32_t size = 0;
    std::memcpy(&size, padded.data - sizeof size, sizeof size);
    return {padded.data, size};
  }
  // The first use of a module's value adds its op to `prologue`.
  [[gnu::always_inline]] Output::Padded text(Id value) {
    const Local& local = locals_[value.raw];
    if (local.place < prologuePlace_ || local.name.offset == 0) giveName(value);
    return text(local.name);
  }
  // The same for a value of this function that has no annotations.
  [[gnu::always_inline]] Output::Padded numberOf(Id value) {
    Name& name = locals_[value.raw].name;
    if (name.offset == 0) name = nextNumber(values_);
    return text(name);
  }

  void write(Output& out, Name name) const { out << text(name); }
  [[gnu::always_inline]] void write(Output& out, Id value) { out << text(value); }
  void writeLabel(Output& out, Id label) {
    const Local& local = locals_[label.raw];
    if (local.place <= prologuePlace_ || local.name.offset == 0) nameLabel(label);
    out << text(local.name);
  }
  // Whether the text's name for it says its first OpName.
  bool spellsName(Id id) const;

  // The ops that open the function's body, each on its line.
  Output prologue;

 private:
  struct Local {
    // Places are counted through the whole module: a function's prologue, and then its blocks.
    uint32_t place = 0;
    Name name{};
  };
  struct Claims {
    uint32_t function = 0;  // The place of its prologue.
    uint32_t count = 0;
    Name bareValue{};  // Without a suffix, as a value's name; once it has been one.
  };

  // Values or blocks.
  struct Kind {
    char sigil;
    std::string_view numberPrefix;
    uint32_t count = 0;  // Of the numbers that the function at hand has used.
    std::vector<Name> numbered{};
  };

  Name claim(char sigil, std::string_view stem, bool needsSuffix);
  Name newName(Id id, Kind& kind);
  Name nextNumber(Kind& kind) {
    if (kind.count >= kind.numbered.size()) [[unlikely]]
      spellNumbers(kind);
    return kind.numbered[kind.count++];
  }
  void spellNumbers(Kind& kind);
  template <typename... Parts>
  Name spell(Parts... parts);
  void giveName(Id value);
  void nameLabel(Id label);
  void materialize(Id value);
  std::string computation(const Inst& constant);

  Declarations& declarations_;
  const Module& m_;
  std::vector<Local> locals_;  // By id.
  NameTable<Claims> stems_;
  Output names_;
  Kind values_{'%', "%"}, labels_{'^', "^bb"};
  uint32_t prologuePlace_ = 0, nextPlace_ = 1;
};

}  // namespace spirula::text
