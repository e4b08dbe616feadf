// Removes instructions, variables and constants that nothing needs.
#pragma once

#include "ir/id_map.h"
#include "ir/module.h"
#include "passes/context.h"

namespace spirula::opt {

// Make one for a pass.
class DeadCode {
 public:
  explicit DeadCode(Module& m) : m_(m) {}

  // One walk from the end. Cycles of phis that feed only each other go too.
  void run(Function& function);

  // Needs: `run` has seen every function.
  // Variables that the host or another module can see stay, and so do specialization constants.
  void removeGlobals();

 private:
  bool markBackwards(Ids insts);
  void revive(Id inst);
  bool isMarked(Id id) const { return id.raw < marks_.size() && marks_[id.raw] != 0; }
  bool isRemovableGlobal(Id global) const;
  IdSet findUsedGlobals() const;

  Module& m_;
  // `live_` for what is needed, one less for what was visited and is not needed so far.
  std::vector<uint32_t> marks_;
  uint32_t live_ = 0;
  std::vector<std::vector<Id>*> suspects_;  // The lists that may hold something dead.
  std::vector<Id> revived_;
};

// For whoever may have dropped a call. Legalising a shader takes each function to be a kernel or
// to be called, since a pointer parameter means nothing without its callers.
void removeUncalledFunctions(Module& m);

// The pass. Module-level variables go only from a shader, or when optimising.
void deadCode(Module& m, const PassContext& context);

}  // namespace spirula::opt
