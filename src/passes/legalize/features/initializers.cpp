#include <vector>

#include "ir/id_map.h"
#include "ir/types.h"
#include "passes/legalize/features/steps.h"

namespace spirula::legalize {

// SPIR-V defines a variable after all that its initializer names. A shader has numbers in place of
// such addresses.
void checkInitializers(const Module& m, const Target& target) {
  if (target.isShader) return;
  enum class State : uint8_t { New, Open, Closed };
  struct Step {
    Id value;
    Id variable;  // The one whose initializer holds the value.
    bool isLeaving;
  };
  const auto mayHoldAddress = [&](Id value) {
    const Op op = m.opOf(value);
    return isSpecConstantOp(op) || (isVariableOp(op) && initializerOf(m, value));
  };
  IdHashMap<State> states;
  std::vector<Step> stack;
  for (const Id global : m.globals) {
    if (isVariableOp(m.opOf(global))) stack.push_back({global, global, false});
  }
  while (!stack.empty()) {
    const Step step = stack.back();
    stack.pop_back();
    State& state = states[step.value];
    if (step.isLeaving) state = State::Closed;
    if (state == State::Closed) continue;
    if (state == State::Open) {
      fail(m[step.variable].loc,
           "{} cannot express an initializer that leads back to its own variable; store the "
           "address in a kernel",
           target.name);
    }
    state = State::Open;
    const Id holder = isVariableOp(m.opOf(step.value)) ? step.value : step.variable;
    stack.push_back({step.value, holder, true});
    m.forEachId(m[step.value], [&](Id part) {
      if (mayHoldAddress(part)) stack.push_back({part, holder, false});
    });
  }
}

}  // namespace spirula::legalize
