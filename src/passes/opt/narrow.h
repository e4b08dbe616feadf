// Does 64-bit integer arithmetic in 32 bits where nothing reads the upper half.
#pragma once

#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula::opt {

// For legal shaders, whose indices end in truncations. Make one for a pass.
class Narrower {
 public:
  explicit Narrower(Module& m) : m_(m) {}

  // It leaves copies and repeated truncations for `Simplifier`.
  void run(Function& function);

 private:
  enum class State : uint8_t { Unseen, Narrow, Wide };

  bool isWideInteger(Id type) const;
  bool isCandidate(const Inst& inst) const;
  bool isTruncation(const Inst& inst) const;
  void demandOperands(const Inst& inst);
  void findNarrow(Function& function);
  Id lowHalf(Id value, const Inst& user, std::vector<Id>& insts);
  void narrowBlock(Block& block);
  void narrowPhis(Function& function);

  Module& m_;
  IdMap<State> states_;
  std::vector<Id> phis_, demanded_, scratch_;
  std::vector<Block*> blocks_;  // Those that may change, last first.
  Id narrowType_;
};

}  // namespace spirula::opt
