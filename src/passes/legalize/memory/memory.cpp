#include "passes/legalize/memory/memory.h"
#include "ir/annotations.h"
#include "passes/legalize/memory/bulk.h"
#include "passes/legalize/memory/logical.h"
#include "passes/legalize/memory/physical.h"
#include "passes/legalize/memory/visibility.h"

namespace spirula::legalize {

void memory(Module& m, const PassContext& context) {
  const Target& target = context.target;
  expandBulkMemory(m, target);
  if (target.isShader) {
    resolvePointers(m, target);
    markAliasedBuffers(m);
    chooseMemoryModel(m, target);
    // Only now, since layouts were needed up to here and depend on both.
    m.addressingModel = AddressingModel::Logical;
    for (const Id type : m.types()) {
      if (m.opOf(type) == Op::TypeStruct && hasDecoration(m, type, Decoration::CPacked)) {
        removeDecoration(m, type, Decoration::CPacked);
      }
    }
  } else {
    refuseWrittenGlobals(m, target);
    splitLongArrays(m);
    StorableTypes storable(m, target);
    splitAccesses(m, target, storable);
    typePointers(m, target, storable, inferPointees(m, storable));
  }
}

}  // namespace spirula::legalize
