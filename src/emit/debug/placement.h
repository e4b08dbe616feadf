// The scopes and variables of instructions: how readers note them, and how writers find them.
#pragma once

#include <span>

#include "emit/debug/info.h"
#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula::debug {

// An OpLine at a node's own place, with this site.
Id lineAt(Module& m, Info& info, Ref node, Site site);
// Notes that a variable of the source lives in this SPIR-V variable, or never has another value
// than this instruction's or parameter's. `call` is where the variable's function was inlined.
void bindVariable(Module& m, Info& info, Id holder, Ref variable, Ref call = 0);

struct Scope {
  Ref scope = 0;
  Ref call = 0;
  bool operator==(const Scope&) const = default;
};

struct Binding {
  Ref variable;
  Scope scope;
  Id holder;
  bool isAddress;
};

// Make one for a module. It adds to the information what the lines imply, so ask it all before
// writing any node.
class Placement {
 public:
  Placement(const Module& m, Info& info);

  // One without a description gets one from its name and first line. None if it has no line.
  Ref functionOf(Id function) const { return functions_.get(function); }
  // The scope's outermost call, or else the scope itself, is in `function`.
  Scope scopeOf(Id line, Ref function);
  Ref fileOf(Id line);
  // For a function's variables and parameters, and then for its instructions in their order.
  std::vector<Binding> bindingsOf(const Function& function);
  // The SPIR-V variable of a `Global`, if it still has one of its shape.
  Id holderOf(Ref global) const { return holders_.get(Id{global}); }

 private:
  void describe(const Function& function);
  Ref callAt(Id line);
  Ref rebase(Ref call, Ref outer);
  std::span<const Ref> variablesAt(Id line) const;
  bool fits(Ref type, Id irType) const;
  bool holds(Id variable, Ref type) const;

  const Module& m_;
  Info& info_;
  IdHashMap<Ref> functions_, calls_, files_;  // The last two by OpLine and by OpString.
  IdHashMap<bool> isTaken_;                   // These two by `Ref`.
  IdHashMap<Id> holders_;
};

}  // namespace spirula::debug
