#include "target/interfaces.h"

#include "analysis/static_uses.h"
#include "ir/types.h"
#include "ir/views.h"

namespace spirula {
namespace {

StaticUses usesFoundIn(const Module& m, const GlobalOrder& globals) {
  StaticUses uses(m);
  auto use = globals.uses.begin();
  for (const Function& function : m.functions) {
    uses.startFunction(function.id);
    for (; use != globals.uses.end() && use->function == function.id; ++use) {
      const Inst& user = m[use->user];
      const Op op = m.opOf(use->used);
      if (user.op == Op::FunctionCall && view::Call{user}.callee == use->used) {
        uses.addCall(use->used, use->user);
      } else if (isVariableOp(op) || (m.addressingModel != AddressingModel::Logical &&
                                      StaticUses::leadsToVariables(op))) {
        uses.addValue(use->used);
      }
    }
  }
  return uses;
}

void rebuild(Module& m, const StaticUses& uses) {
  IdHashMap<Id> listedBy;
  for (const Id id : m.entryPoints) {
    const view::EntryPoint entry{m[id]};
    const Operands interface = entry.interface();
    std::vector<Operand> operands(entry.inst->operands().begin(), interface.begin());
    const auto list = [&](Id variable) {
      if (!isVariableOp(m.opOf(variable)) || std::exchange(listedBy[variable], id) == id) return;
      const StorageClass storage = view::Variable{m[variable]}.storage;
      if (m.version >= spirvVersion(4) || storage == StorageClass::Input ||
          storage == StorageClass::Output) {
        operands.emplace_back(variable);
      }
    };
    for (const Operand listed : interface) list(listed.id());
    for (const Id used : uses.reachFrom(entry.function).variables) list(used);
    m.define(id, Op::EntryPoint, {}, operands);
  }
}

}  // namespace

void rebuildInterfaces(Module& m) { rebuild(m, StaticUses::of(m)); }

void rebuildInterfaces(Module& m, const GlobalOrder& globals) {
  rebuild(m, globals.hasUses ? usesFoundIn(m, globals) : StaticUses::of(m));
}

}  // namespace spirula
