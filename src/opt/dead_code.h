// Removes instructions, variables and constants that nothing needs.
#pragma once

#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula::opt {

// Make one for a pass.
class DeadCode {
 public:
  explicit DeadCode(Module& m) : m_(m), marks_(m.bound()) {}

  // One walk from the end. Cycles of phis that feed only each other go too.
  void run(Function& function);

  // Needs: `run` has seen every function.
  // Variables that the host or another module can see stay, and so do specialization constants.
  void removeGlobals();

 private:
  void visit(Id inst);
  void markOperands(const Inst& inst);
  bool isRemovableGlobal(Id global) const;
  IdSet findUsedGlobals() const;

  Module& m_;
  // `live_` for what is needed, one less for what was visited and is not needed so far.
  IdMap<uint32_t> marks_;
  uint32_t live_ = 0;
  size_t deadCount_ = 0;
  std::vector<Id> revived_;
};

}  // namespace spirula::opt
