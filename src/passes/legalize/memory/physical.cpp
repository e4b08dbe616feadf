#include "passes/legalize/memory/physical.h"

namespace spirula::legalize {

void physicalPointers(Module& m, const PassContext& context) {
  const Target& target = context.target;
  refuseWrittenGlobals(m, target);
  splitLongArrays(m);
  StorableTypes storable(m, target);
  splitAccesses(m, target, storable);
  typePointers(m, target, storable, inferPointees(m, storable));
}

}  // namespace spirula::legalize
