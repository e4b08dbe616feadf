// An instruction's flags, as bitcode has them, as annotations.
#pragma once

#include <array>
#include <unordered_map>

#include "ir/module.h"

namespace spirula::from_llvm {

// Instructions with the same flags share one list.
class FlagAnnotations {
 public:
  explicit FlagAnnotations(Module& m) : m_(m) {}

  // For `nsw` and `nuw`.
  void applyWrapFlags(Id inst, uint64_t flags);
  // For `Builder::fastMath`. `maxError` is from `!fpmath`, or zero.
  Id fastMath(uint64_t flags, float maxError);

 private:
  Module& m_;
  std::array<Id, 4> wrapLists_{};
  std::unordered_map<uint64_t, Id> fastMathLists_;
};

}  // namespace spirula::from_llvm
