// Copies functions and variables from one pre-legal module into another, with all that they use.
#pragma once

#include <functional>

#include "ir/id_map.h"
#include "passes/link/link.h"

namespace spirula::linking {

class Copier {
 public:
  // Gives the id in the target for a function or a variable of the source, once for each. It may
  // answer with `adopt`. `use` is in the target's numbers.
  using Resolve = std::function<Id(Id symbol, Loc use)>;

  Copier(const Module& source, uint32_t object, Module& target, Origins& origins, Resolve resolve);

  // Anything at the module level. A function or a variable may have no more than its id yet.
  Id copy(Id id);
  // A new id for a function or a variable, which `finish` must then fill.
  Id adopt(Id symbol);
  void finish(Id symbol);
  Loc locOf(Id id) { return origins_.add(object_, source_[id].loc); }

 private:
  Id copyDeclaration(Id id);
  Id copyAnnotations(Id list);
  std::vector<Operand> copyOperands(const Inst& inst);
  void fill(Id id);
  void copyBody(const Function& function);

  const Module& source_;
  uint32_t object_;
  Module& target_;
  Origins& origins_;
  Resolve resolve_;
  IdHashMap<const Function*> functions_;
  IdMap<Id> copies_;
  Id user_;  // The instruction that is being filled.
  uint32_t depth_ = 0;
};

}  // namespace spirula::linking
