// LLVM fuses a multiplication with an addition only where flags allow it. OpenCL does so anywhere,
// unless the kernel has the execution mode ContractionOff.
#pragma once

#include <utility>
#include <vector>

#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula::from_llvm {

class Contraction {
 public:
  // What a function does without the flag `contract`.
  using Operations = uint8_t;
  static constexpr Operations kMultiplies = 1, kAdds = 2;

  static Operations operationOf(Op op) {
    if (op == Op::FMul) return kMultiplies;
    return op == Op::FAdd || op == Op::FSub ? kAdds : 0;
  }

  void noteFunction(Id function, Operations strict) { strictOperations_[function] = strict; }
  void noteCall(Id caller, Id callee) { calls_.emplace_back(callee, caller); }

  // For each kernel that reaches both a strict multiplication and a strict addition.
  void addExecutionModes(Module& m);

 private:
  IdHashMap<Operations> strictOperations_;
  std::vector<std::pair<Id, Id>> calls_;  // The callee first.
};

}  // namespace spirula::from_llvm
