#include <utility>

#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/features/steps.h"

namespace spirula::legalize {
namespace {

bool isPrintf(const Module& m, const Inst& inst) {
  if (inst.op != Op::ExtInst) return false;
  const view::ExtInst call{inst};
  return call.set == m.openClImport() && call.clOp() == ClOp::printf;
}

}  // namespace

void dropAssertionMessages(Module& m, const PassContext& context) {
  const Target& target = context.target;
  if (!m.mayHave(Op::Trap) || !target.isShader || target.maxVersion >= spirvVersion(6) ||
      target.allows(Extension::SPV_KHR_non_semantic_info)) {
    return;
  }
  bool hasWarned = false;
  for (Function& function : m.functions) {
    for (Block& block : function.blocks) {
      for (size_t index = 1; index < block.insts.size(); ++index) {
        const Id before = block.insts[index - 1];
        if (m.opOf(block.insts[index]) != Op::Trap || !isPrintf(m, m[before])) continue;
        if (!std::exchange(hasWarned, true)) {
          context.diagnostics.warning(m[before].loc,
                                      "a failed assertion prints nothing on {} without '--ext "
                                      "SPV_KHR_non_semantic_info'",
                                      target.name);
        }
        m.define(before, Op::CopyObject, m.typeOf(before), {nullConstant(m, m.typeOf(before))});
      }
    }
  }
}

}  // namespace spirula::legalize
