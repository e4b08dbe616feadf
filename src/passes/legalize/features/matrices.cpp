#include "ir/rewriter.h"
#include "passes/legalize/features/steps.h"

namespace spirula::legalize {

void checkMatrices(const Module& m, const Target& target) {
  if (!m.mayHave(Op::TypeCooperativeMatrixKHR) || target.allows(Capability::CooperativeMatrixKHR)) {
    return;
  }
  for (const Function& function : m.functions) {
    forEachInst(m, function, [&](Id, const Inst& inst) {
      if (m.opOf(inst.type) != Op::TypeCooperativeMatrixKHR) return;
      fail(inst.loc,
           "a cooperative matrix needs the capability CooperativeMatrixKHR; add --ext "
           "SPV_KHR_cooperative_matrix");
    });
  }
}

}  // namespace spirula::legalize
