// Does 64-bit integer arithmetic in 32 bits where nothing reads the upper half.
#pragma once

#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula::opt {

// For legal shaders, whose indices end in truncations. Make one for a pass.
class Narrower {
 public:
  explicit Narrower(Module& m) : m_(m) {}

  // Says whether it changed anything. It leaves copies and repeated truncations for `Simplifier`.
  bool run(Function& function);

 private:
  enum class State : uint8_t { Other, Narrow, Wide };

  bool isWideInteger(Id type) const;
  bool isCandidate(const Inst& inst) const;
  bool isTruncation(const Inst& inst) const;
  void demandOperands(const Inst& inst);
  Id lowHalf(Id value, const Inst& user, std::vector<Id>& insts);
  void narrowBlock(Block& block);
  void narrowPhis(Function& function);

  Module& m_;
  IdMap<State> states_;
  std::vector<Id> candidates_, demanded_, scratch_;
  Id narrowType_;
};

}  // namespace spirula::opt
