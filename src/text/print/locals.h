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
    const Local& local = locals_[id.raw];
    return local.function == function_ ? local.block : kNoBlock;
  }

  using Name = Output::Piece;  // With its sigil.
  // One that the function does not have yet: after the id's OpName, or else a number.
  Name newName(Id id) { return newName(id, values_); }
  void setName(Id id, Name name) { locals_[id.raw].name = name; }
  void write(Output& out, Name name) { out.append(names_, name); }

  // The first use of a module's value adds its op to `prologue`.
  [[gnu::always_inline]] void write(Output& out, Id value) {
    const Local& local = locals_[value.raw];
    if (local.function != function_ || local.name.size == 0) giveName(value);
    write(out, local.name);
  }
  void writeLabel(Output& out, Id label);
  // Whether the text's name for it says its first OpName.
  bool spellsName(Id id) const;

  // The ops that open the function's body, each on its line.
  Output prologue;

 private:
  struct Local {
    uint32_t function = 0;  // The rest holds only if this is the function at hand.
    BlockIndex block = kNoBlock;
    Name name{};
  };
  struct Claims {
    uint32_t function = 0;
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
  Name nextNumber(Kind& kind);
  void giveName(Id value);
  void materialize(Id value);
  std::string computation(const Inst& constant);

  Declarations& declarations_;
  const Module& m_;
  std::vector<Local> locals_;  // By id.
  NameTable<Claims> stems_;
  Output names_;
  Kind values_{'%', "%"}, labels_{'^', "^bb"};
  uint32_t function_ = 0;
};

}  // namespace spirula::text
