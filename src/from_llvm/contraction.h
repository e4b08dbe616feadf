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
  // Of an instruction without the flag `contract`.
  void noteStrict(Id function, Op op);
  void noteCall(Id caller, Id callee) { calls_.emplace_back(callee, caller); }

  // For each kernel that reaches both a strict multiplication and a strict addition.
  void addExecutionModes(Module& m);

 private:
  IdHashMap<uint8_t> strictOperations_;
  std::vector<std::pair<Id, Id>> calls_;  // The callee first.
};

}  // namespace spirula::from_llvm
