#include "driver/pipeline.h"

#include "passes/legalize/features/features.h"
#include "passes/legalize/float_controls.h"
#include "passes/legalize/freeze.h"
#include "passes/legalize/groups/groups.h"
#include "passes/legalize/interface/kernel_interface.h"
#include "passes/legalize/math/math.h"
#include "passes/legalize/memory/memory.h"
#include "passes/legalize/traps.h"
#include "passes/legalize/vectors/vectors.h"
#include "passes/legalize/widths/widths.h"
#include "passes/opt/opt.h"
#include "passes/opt/shrink_integers.h"
#include "passes/structurize/structurize.h"
#include "verify/invariants.h"

namespace spirula {

void lowerKernels(Module& m, const PassContext& context) {
  const Target& target = context.target;
  const PassOptions& options = context.options;
  const auto after = [&]([[maybe_unused]] std::string_view pass) {
#ifndef NDEBUG
    checkInvariants(m, pass);
#endif
  };
  after("the front end");
  legalize::features(m, context);
  legalize::traps(m, context);

  // Logical addressing cannot pass a pointer to a function, so those calls go first. Promotion
  // then removes most pointers in memory, and -O1 shrinks what all later passes must read.
  opt::prepare(m, target, options.optimize);
  after("prepare");
  legalize::freeze(m, context);
  opt::shrinkIntegers(m, context);

  // These may add workgroup memory, read built-ins, and emit integers and vectors of any size.
  legalize::groups(m, context);
  after("groups");
  legalize::math(m, context);
  after("math");
  // Splitting comes before memory, which then sees no long vector and no vector of pointers.
  legalize::vectors(m, context);
  after("vectors");
  // A shader's arguments become the variables that its pointers are resolved to.
  legalize::kernelInterface(m, context);
  after("kernelInterface");
  legalize::memory(m, context);
  after("memory");
  // Last, since every pass above may emit scalars that the target lacks.
  legalize::widths(m, context);
  after("widths");

  opt::finish(m, target, options.optimize);
  after("finish");
  legalize::floatControls(m, context);
  structurize(m, target);
}

}  // namespace spirula
