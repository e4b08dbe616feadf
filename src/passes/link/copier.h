// Copies functions and variables from one module into another, with all that they use.
#pragma once

#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula {

class Copier {
 public:
  Copier(const Module& source, Module& target)
      : source_(source), target_(target), copies_(source.bound()) {}
  Copier(const Copier&) = delete;
  Copier& operator=(const Copier&) = delete;
  virtual ~Copier() = default;

  // Anything at the module level. A function or a variable may have no more than its id yet.
  Id copy(Id id) {
    const Id known = copies_.get(id);
    return known || !id ? known : copyAfresh(id);
  }
  // A new id for a function or a variable, which must then be finished.
  Id adopt(Id symbol);
  void finishVariable(Id variable);
  void finishFunction(const Function& function);

 protected:
  // These are asked once for each id. `use` is a place in the source.
  virtual Id copySymbol(Id symbol, Loc /*use*/) { return adopt(symbol); }
  virtual Id copyDeclaration(Id id);
  // Whether equal forms become one instruction.
  virtual bool isUniqued(Id id) const { return source_.isInterned(id); }
  virtual Loc copyLoc(Loc loc) { return loc; }

  const Module& source() const { return source_; }
  Module& target() const { return target_; }

 private:
  Id copyAfresh(Id id);
  Id copyAnnotations(Id list);
  // Leaves them at the end of `operands_`, and returns where they start.
  size_t pushOperands(const Inst& inst);
  Operands operandsFrom(size_t start) const { return std::span(operands_).subspan(start); }
  void copyNotes(const Inst& inst, Inst& made);
  Id copyLocal(Id id);
  void fill(Id id);

  const Module& source_;
  Module& target_;
  IdMap<Id> copies_;
  std::vector<Operand> operands_;  // A stack, as an operand may have operands to copy.
  std::vector<Id> notes_;          // Likewise.
  std::vector<Id> unfilled_;       // Of the function at hand.
  Loc use_;                        // Of the instruction that is being filled.
  uint32_t depth_ = 0;
};

}  // namespace spirula
