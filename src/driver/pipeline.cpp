#include "driver/pipeline.h"

#include "passes/legalize/passes.h"
#include "passes/opt/opt.h"
#include "passes/structurize/structurize.h"
#include "verify/invariants.h"

namespace spirula {

void lowerKernels(Module& m, const Target& target, const PipelineOptions& options) {
  const auto after = [&]([[maybe_unused]] std::string_view pass) {
#ifndef NDEBUG
    checkInvariants(m, pass);
#endif
  };
  after("the front end");

  // Logical addressing cannot pass a pointer to a function, so those calls go first. Promotion
  // then removes most pointers in memory, and -O1 shrinks what all later passes must read.
  opt::prepare(m, target, options.optimize);
  after("prepare");

  // These may add workgroup memory, read built-ins, and emit integers and vectors of any size.
  legalize::groups(m, target);
  after("groups");
  legalize::math(m, target);
  after("math");
  // Splitting comes before memory, which then sees no long vector and no vector of pointers.
  legalize::vectors(m, target);
  after("vectors");
  // A shader's arguments become the variables that its pointers are resolved to.
  legalize::kernelInterface(m, target, options.pushConstants);
  after("kernelInterface");
  legalize::memory(m, target);
  after("memory");
  // Last, since every pass above may emit scalars that the target lacks.
  legalize::widths(m, target);
  after("widths");

  opt::finish(m, target, options.optimize);
  after("finish");
  structurize(m, target);
}

}  // namespace spirula
