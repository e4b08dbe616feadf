#include <vector>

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
  if (!m.mayHave(Op::Trap) || !target.isShader) return;
  const bool hasDebugPrintf =
      target.maxVersion >= spirvVersion(6) || target.allows(Extension::SPV_KHR_non_semantic_info);
  if (context.options.debugPrintf && hasDebugPrintf) return;

  std::vector<Id> messages;
  for (const Function& function : m.functions) {
    for (const Block& block : function.blocks) {
      for (size_t index = 0; index + 1 < block.insts.size(); ++index) {
        if (!isPrintf(m, m[block.insts[index]])) continue;
        // A module that prints anyway has the buffer for it.
        if (m.opOf(block.insts[index + 1]) != Op::Trap) return;
        messages.push_back(block.insts[index]);
      }
    }
  }
  if (messages.empty()) return;
  context.diagnostics.note(m[messages[0]].loc,
                           "a failed assertion prints nothing on {} without '--printf debug{}'",
                           target.name, hasDebugPrintf ? "" : " --ext SPV_KHR_non_semantic_info");
  for (const Id id : messages) {
    m.define(id, Op::CopyObject, m.typeOf(id), {nullConstant(m, m.typeOf(id))});
  }
}

}  // namespace spirula::legalize
