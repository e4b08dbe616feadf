// Instructions that nothing can stand in for.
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

void checkDeviceQueues(const Module& m, const Target& target) {
  const bool mayHaveAny = m.mayHave(Op::TypePipe) || m.mayHave(Op::TypeQueue) ||
                          m.mayHave(Op::TypeDeviceEvent) || m.mayHave(Op::TypeReserveId) ||
                          m.mayHave(Op::BuildNDRange) || m.mayHave(Op::GetKernelWorkGroupSize) ||
                          m.mayHave(Op::GetKernelPreferredWorkGroupSizeMultiple) ||
                          m.mayHave(Op::GetKernelNDrangeSubGroupCount) ||
                          m.mayHave(Op::GetKernelNDrangeMaxSubGroupSize);
  if (!target.isShader || !mayHaveAny) return;
  for (const Function& function : m.functions) {
    forEachInst(m, function, [&](Id, const Inst& inst) {
      const Category category = spec::of(inst.op).category;
      if (category == Category::Pipe) fail(inst.loc, "{} has no pipes; use a buffer", target.name);
      if (category == Category::Enqueue) {
        fail(inst.loc, "{} has no device-side enqueue; launch the kernel from the host",
             target.name);
      }
    });
  }
}

}  // namespace spirula::legalize
