#include "driver/pipeline.h"

#include "legalize/passes.h"
#include "opt/opt.h"
#include "structurize/structurize.h"

namespace spirula {

void lowerKernels(Module& m, const Target& target, const PipelineOptions& options,
                  Diagnostics& diagnostics) {
  // Logical addressing cannot pass a pointer to a function, so those calls go first. Promotion
  // then removes most pointers in memory, and -O1 shrinks what all later passes must read.
  opt::prepare(m, target, options.optimize);

  // These may add workgroup memory, read built-ins, and emit integers and vectors of any size.
  legalize::groups(m, target);
  legalize::math(m, target);
  // Splitting comes before memory, which then sees no long vector and no vector of pointers.
  legalize::vectors(m, target);
  // A shader's arguments become the variables that its pointers are resolved to.
  legalize::kernelInterface(m, target, options.pushConstants);
  legalize::memory(m, target);
  // Last, since every pass above may emit scalars that the target lacks.
  legalize::widths(m, target);

  opt::finish(m, target, options.optimize);
  if (target.isShader) {
    structurize(m, target);
  } else {
    placeLoopHints(m, target);
  }
  diagnostics.abandonOnError();
}

}  // namespace spirula
