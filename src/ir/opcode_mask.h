// A test of opcodes as a table, so that it takes no branch.
#pragma once

#include <algorithm>
#include <array>

#include "spec/spec.h"

namespace spirula {

class OpcodeMask {
 public:
  template <typename Holds>
  consteval explicit OpcodeMask(Holds holds) {
    for (size_t index = 0; index < passes_.size(); ++index) {
      passes_[index] =
          index == kOthers || holds(static_cast<Op>(static_cast<uint16_t>(index - kInternal)));
    }
  }

  // Those that the test holds for, and all of extensions.
  constexpr bool passes(Op op) const {
    const auto index = static_cast<uint16_t>(static_cast<uint16_t>(op) + kInternal);
    return passes_[std::min<size_t>(index, kOthers)];
  }

 private:
  // Our own opcodes are the highest, and wrap round to the first places.
  static constexpr size_t kInternal = spec::kInternalOpcodes, kOthers = kInternal + 416;

  std::array<bool, kOthers + 1> passes_{};
};

}  // namespace spirula
