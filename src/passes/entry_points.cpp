#include "passes/entry_points.h"

#include <algorithm>

#include "analysis/static_uses.h"
#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula {
namespace {

// With their functions and variables.
IdSet findKept(const Module& m, std::span<const std::string> names) {
  const StaticUses uses = StaticUses::of(m);
  IdSet kept;
  for (const Id id : m.entryPoints) {
    if (m.opOf(id) != Op::EntryPoint) continue;
    const view::EntryPoint entry{m[id]};
    if (std::ranges::find(names, entry.name()) == names.end()) continue;
    const StaticUses::Reach reach = uses.reachFrom(entry.function);
    kept.insert(id);
    for (const Id function : reach.functions) kept.insert(function);
    for (const Id variable : reach.variables) kept.insert(variable);
    for (const Operand listed : entry.interface()) kept.insert(listed.id());
  }
  return kept;
}

}  // namespace

void keepEntryPoints(Module& m, std::span<const std::string> names) {
  const IdSet kept = findKept(m, names);
  IdSet gone;
  const auto refersToGone = [&](const Inst& inst) {
    bool refers = false;
    m.forEachId(inst, [&](Id operand) { refers |= gone.contains(operand); });
    return refers;
  };
  for (const Function& function : m.functions) {
    if (!kept.contains(function.id)) gone.insert(function.id);
  }
  bool isBlocked = false;
  for (const std::vector<Id>* list : {&m.globals, &m.trailer}) {
    for (const Id id : *list) {
      if (refersToGone(m[id])) {
        isBlocked |= m.opOf(id) != Op::ExtInst;
        gone.insert(id);
      } else if (isVariableOp(m.opOf(id)) && !kept.contains(id) &&
                 view::Variable{m[id]}.storage == StorageClass::Workgroup) {
        gone.insert(id);
      }
    }
  }
  for (const Function& function : m.functions) {
    if (gone.contains(function.id)) continue;
    forEachInst(m, function, [&](Id, const Inst& inst) { isBlocked |= refersToGone(inst); });
  }
  if (isBlocked) return;

  std::erase_if(m.entryPoints, [&](Id id) { return !kept.contains(id); });
  std::erase_if(m.executionModes, [&](Id id) { return refersToGone(m[id]); });
  std::erase_if(m.functions, [&](const Function& function) { return gone.contains(function.id); });
  std::erase_if(m.globals, [&](Id id) { return gone.contains(id); });
  std::erase_if(m.trailer, [&](Id id) { return gone.contains(id); });
}

}  // namespace spirula
