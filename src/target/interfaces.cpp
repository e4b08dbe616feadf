#include "target/interfaces.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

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

bool belongsInInterface(const Module& m, Id id) {
  if (!isVariableOp(m.opOf(id))) return false;
  const StorageClass storage = view::Variable{m[id]}.storage;
  return m.version >= spirvVersion(4) || storage == StorageClass::Input ||
         storage == StorageClass::Output;
}

// `findUses` is called once at most: an entry point that lists all there is needs no search.
void rebuild(Module& m, FunctionRef<StaticUses()> findUses) {
  IdHashMap<Id> listedBy;
  for (const Id id : m.globals) {
    if (belongsInInterface(m, id)) listedBy[id] = {};
  }
  std::optional<StaticUses> uses;
  std::vector<Operand> operands;
  for (const Id id : m.entryPoints) {
    const view::EntryPoint entry{m[id]};
    const Operands interface = entry.interface();
    operands.assign(entry.inst->operands().begin(), interface.begin());
    const size_t first = operands.size();
    const auto list = [&](Id variable) {
      if (belongsInInterface(m, variable) && std::exchange(listedBy[variable], id) != id)
        operands.emplace_back(variable);
    };
    for (const Operand listed : interface) list(listed.id());
    if (operands.size() - first != listedBy.size()) {
      if (!uses) uses.emplace(findUses());
      for (const Id used : uses->reachFrom(entry.function).variables) list(used);
    }
    if (!std::ranges::equal(operands, entry.inst->operands()))
      m.define(id, Op::EntryPoint, {}, operands);
  }
}

}  // namespace

void rebuildInterfaces(Module& m) {
  rebuild(m, [&] { return StaticUses::of(m); });
}

void rebuildInterfaces(Module& m, const GlobalOrder& globals) {
  rebuild(m, [&] { return globals.hasUses ? usesFoundIn(m, globals) : StaticUses::of(m); });
}

}  // namespace spirula
