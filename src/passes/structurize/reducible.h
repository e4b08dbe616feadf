#pragma once

#include "ir/module.h"

namespace spirula {

// Finds the functions with a loop that can be entered at two blocks. Make one for a pass.
class IrreducibleLoops {
 public:
  explicit IrreducibleLoops(const Module& m) : m_(m) {}

  bool areIn(const Function& function);

 private:
  bool jumpsIntoBackwardRange(const Function& function);

  const Module& m_;

  std::vector<uint32_t> firstSources_, headers_;
};

}  // namespace spirula
