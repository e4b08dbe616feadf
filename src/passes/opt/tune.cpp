#include "passes/opt/tune.h"

#include <algorithm>
#include <utility>

#include "passes/opt/dead_code.h"
#include "passes/opt/forward_memory.h"
#include "passes/opt/hoist.h"
#include "passes/opt/idioms.h"
#include "passes/opt/if_convert.h"
#include "passes/opt/merge_tails.h"
#include "passes/opt/narrow_floats.h"

namespace spirula::opt {
namespace {

// Joined conditions make more branches with two arms, and arms that have lost their accesses can
// become selects.
void flattenBranches(Tuning& tuning, Function& function, ControlFlow& flow) {
  ifConvert(tuning, function, flow);
  if (mergeTails(tuning, function, flow)) ifConvert(tuning, function, flow);
}

}  // namespace

Tuning::Tuning(Module& module, const PassContext& passContext)
    : m(module), context(passContext), hasDoubles(std::ranges::any_of(m.types(), [&](Id type) {
        return m.opOf(type) == Op::TypeFloat && bitWidth(m, type) == 64;
      })) {}

void Tuning::patchOperands(Function& function) {
  if (std::exchange(patched_, replacements.size()) != replacements.size()) {
    replacements.apply(m, function);
  }
}

void runSteps(Module& m, const PassContext& context, ListRef<TuningStep> steps) {
  Tuning tuning(m, context);
  DeadCode deadCode(m);
  for (Function& function : m.functions) {
    if (function.blocks.empty()) continue;
    ControlFlow flow(m, function);
    for (const TuningStep step : steps) step(tuning, function, flow);
    tuning.patchOperands(function);
    if (std::exchange(tuning.leavesDeadCode, false)) deadCode.run(function);
  }
}

// Loads that have left their loops can be shared, and new selects may be minima or maxima.
void tune(Module& m, const PassContext& context) {
  runSteps(m, context, {narrowFloats, hoist, forwardMemory, flattenBranches, idioms});
}

}  // namespace spirula::opt
