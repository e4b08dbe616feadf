#include "from_llvm/contraction.h"

#include <algorithm>

#include "ir/builder.h"

namespace spirula::from_llvm {

namespace {

constexpr uint8_t kMultiplies = 1, kAdds = 2;

}  // namespace

void Contraction::noteStrict(Id function, Op op) {
  if (op == Op::FMul) strictOperations_[function] |= kMultiplies;
  if (op == Op::FAdd || op == Op::FSub) strictOperations_[function] |= kAdds;
}

void Contraction::addExecutionModes(Module& m) {
  std::sort(calls_.begin(), calls_.end());
  std::vector<Id> changed;
  changed.reserve(m.functions.size());
  for (const Function& function : m.functions) changed.push_back(function.id);
  while (!changed.empty()) {
    const Id callee = changed.back();
    changed.pop_back();
    const uint8_t operations = strictOperations_.get(callee);
    auto call = std::lower_bound(calls_.begin(), calls_.end(), std::pair(callee, Id{}));
    for (; call != calls_.end() && call->first == callee; ++call) {
      uint8_t& known = strictOperations_[call->second];
      if ((known | operations) != known) changed.push_back(call->second);
      known |= operations;
    }
  }
  for (const Id entryPoint : m.entryPoints) {
    const Id kernel = m[entryPoint].id(1);
    if (strictOperations_.get(kernel) == (kMultiplies | kAdds)) {
      addExecutionMode(m, kernel, ExecutionMode::ContractionOff);
    }
  }
}

}  // namespace spirula::from_llvm
