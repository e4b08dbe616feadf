// The steps that tune a legal shader for a GPU's compiler.
//
// They take one function after another, while it is in the cache, and share its control flow, their
// tables, and one round of patching operands and dropping dead code. Each is a pass on its own too.
//
// Needs: a legal shader without merges.
#pragma once

#include "analysis/aliasing.h"
#include "analysis/control_flow.h"
#include "ir/rewriter.h"
#include "passes/context.h"

namespace spirula::opt {

// What the steps share across the functions of a module.
class Tuning {
 public:
  Tuning(Module& module, const PassContext& passContext);

  Module& m;
  const PassContext& context;
  const bool hasDoubles;
  Aliasing aliasing{m};
  // Until `patchOperands`, an operand may name a value that an earlier step has replaced.
  Replacements replacements;
  IdMap<BlockIndex> blockOfValue;  // For `hoist`.
  bool leavesDeadCode = false;     // In the function at hand.

  void patchOperands(Function& function);

 private:
  size_t patched_ = 0;
};

using TuningStep = void (*)(Tuning&, Function&, ControlFlow&);
void runSteps(Module& m, const PassContext& context, ListRef<TuningStep> steps);

// The passes.
void tune(Module& m, const PassContext& context);
template <auto Step>
void tuneOnly(Module& m, const PassContext& context) {
  const TuningStep step = [](Tuning& tuning, Function& function, ControlFlow& flow) {
    Step(tuning, function, flow);
  };
  runSteps(m, context, {step});
}

}  // namespace spirula::opt
