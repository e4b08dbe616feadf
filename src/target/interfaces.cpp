#include "target/interfaces.h"

#include "analysis/static_uses.h"
#include "ir/types.h"

namespace spirula {

void rebuildInterfaces(Module& m) {
  const StaticUses uses = StaticUses::of(m);
  IdHashMap<Id> listedBy;
  for (const Id id : m.entryPoints) {
    const Inst& entry = m[id];
    const size_t head = 2 + stringWords(entry.string(2));
    std::vector<Operand> operands(entry.data, entry.data + head);
    const auto list = [&](Id variable) {
      if (!isVariableOp(m.opOf(variable)) || std::exchange(listedBy[variable], id) == id) return;
      const auto storage = m[variable].as<StorageClass>(0);
      if (m.version >= spirvVersion(4) || storage == StorageClass::Input ||
          storage == StorageClass::Output) {
        operands.emplace_back(variable);
      }
    };
    for (const Operand listed : entry.operands(head)) list(listed.id());
    for (const Id used : uses.reachFrom(entry.id(1)).variables) list(used);
    m.define(id, Op::EntryPoint, {}, operands);
  }
}

}  // namespace spirula
