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
    const Local local = locals_.get(id);
    return local.function == function_ ? local.block : kNoBlock;
  }

  struct Name {
    uint32_t stem = 0;    // In `stems_`, plus one; zero if it is just a number.
    uint32_t number = 0;  // Plus one; after a stem, its suffix.
  };
  // One that the function does not have yet: after the id's OpName, or else a number.
  Name newName(Id id) { return newName(id, valueCount_); }
  void setName(Id id, Name name) { locals_[id].name = name; }
  void write(Output& out, Name name) { writeBare(out << '%', name); }

  // With its sigil. The first use of a module's value adds its op to `prologue`.
  void write(Output& out, Id value);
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
  };

  Name claim(std::string_view stem, bool needsSuffix);
  Name newName(Id id, uint32_t& counter);
  void writeBare(Output& out, Name name);
  void materialize(Id value);
  std::string computation(const Inst& constant);

  Declarations& declarations_;
  const Module& m_;
  IdMap<Local> locals_;  // Never grows.
  NameTable<Claims> stems_;
  uint32_t function_ = 0;
  uint32_t valueCount_ = 0;
  uint32_t labelCount_ = 0;
};

}  // namespace spirula::text
