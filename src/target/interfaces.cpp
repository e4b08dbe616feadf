#include "target/interfaces.h"

#include "analysis/static_uses.h"
#include "ir/types.h"
#include "ir/views.h"

namespace spirula {

void rebuildInterfaces(Module& m) {
  const StaticUses uses = StaticUses::of(m);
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

}  // namespace spirula
