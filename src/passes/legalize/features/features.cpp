#include "passes/legalize/features/features.h"

#include "passes/legalize/features/steps.h"

namespace spirula::legalize {

void features(Module& m, const PassContext& context) {
  // These come first, so that nothing is refused in a function that goes anyway.
  lowerFunctionPointers(m, context);
  moveResourcesIntoKernels(m);
  settleLinkage(m, context);
  checkCalls(m, context.target);
  checkInitializers(m, context.target);
  checkMatrices(m, context.target);
  checkDeviceQueues(m, context.target);
  dropAssertionMessages(m, context);
  lowerAllocations(m, context.target);
  filterExecutionModes(m, context);
  filterDecorations(m, context.target);
  filterHints(m, context.target);
  if (context.options.roundDivideAndSqrt) roundDivideAndSqrt(m, context.target);
}

}  // namespace spirula::legalize
