#include "ir/interface_access.h"

#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula {
namespace {

bool stepsInside(Op op) {
  return op == Op::AccessChain || op == Op::InBoundsAccessChain || op == Op::PtrAccessChain;
}

bool onlyReads(Op op) {
  return op == Op::Load || op == Op::AtomicLoad || op == Op::ArrayLength ||
         op == Op::CooperativeMatrixLoadKHR;
}

}  // namespace

bool hasParameterAttribute(const Module& m, Id parameter, FunctionParameterAttribute attribute) {
  for (Id id = m[parameter].annotations; id; id = m[id].annotations) {
    if (m.opOf(id) != Op::Decorate) continue;
    const view::Decorate note{m[id]};
    if (note.decoration == Decoration::FuncParamAttr && note.parameters[0] == attribute)
      return true;
  }
  return false;
}

IdSet findWrittenVariables(const Module& m) {
  IdMap<Id> variableOf(m.bound());
  for (const Id id : m.globals) {
    if (isVariableOp(m.opOf(id))) variableOf[id] = id;
  }
  IdSet written(m.bound());
  for (const Function& function : m.functions) {
    // A phi may use an address before the walk has met it, so there are two.
    forEachInst(m, function, [&](Id id, const Inst& inst) {
      if (stepsInside(inst.op)) variableOf[id] = variableOf.get(view::AccessChain{inst}.base);
    });
    forEachInst(m, function, [&](Id, const Inst& inst) {
      if (stepsInside(inst.op) || onlyReads(inst.op)) return;
      m.forEachId(inst, [&](Id operand) { written.insert(variableOf.get(operand)); });
    });
  }
  return written;
}

}  // namespace spirula
