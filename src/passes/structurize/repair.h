// Restores SSA form after new paths, never taken, have been added around definitions.
//
// Such a value goes through a variable, which costs one store and a load for each block that uses
// it, however many joins lie between. Drivers put it back in a register. What no variable can hold,
// such as a shader's pointer, is computed again.
#pragma once

#include "analysis/dominators.h"

namespace spirula {

Id addSpillVariable(Module& m, Function& function, Id type);

// Make one for a pass.
class DominanceRepair {
 public:
  explicit DominanceRepair(Module& m) : m_(m) {}

  void run(Function& function);

 private:
  struct Value {
    Id variable;
    Id copy;  // The newest stand-in.
  };

  bool isAvailable(Id value, BlockIndex block) const;
  bool mustRecompute(Id value) const;
  Id standInFor(Id value, BlockIndex block, std::vector<Id>& insts);
  Id reload(Id value);
  void repairBlock(BlockIndex index);
  void repairPhis(BlockIndex index, const Cfg& cfg);
  void insertBeforeTerminator(BlockIndex block, Ids insts);

  Module& m_;
  IdMap<uint32_t> homes_;    // The defining block's index plus one; zero outside blocks.
  IdHashMap<Value> values_;  // Those that need repair.
  Function* function_ = nullptr;
  const Dominators* dominators_ = nullptr;
  std::vector<Id> spilled_;
  std::vector<Id> scratch_;
};

}  // namespace spirula
