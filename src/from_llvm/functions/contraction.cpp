#include "from_llvm/functions/contraction.h"

#include <algorithm>

#include "ir/builder.h"

namespace spirula::from_llvm {

void Contraction::addExecutionModes(Module& m) {
  std::sort(calls_.begin(), calls_.end());
  std::vector<Id> changed;
  changed.reserve(m.functions.size());
  for (const Function& function : m.functions) changed.push_back(function.id);
  while (!changed.empty()) {
    const Id callee = changed.back();
    changed.pop_back();
    const Operations operations = strictOperations_.get(callee);
    auto call = std::lower_bound(calls_.begin(), calls_.end(), std::pair(callee, Id{}));
    for (; call != calls_.end() && call->first == callee; ++call) {
      Operations& known = strictOperations_[call->second];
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
