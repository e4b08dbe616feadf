#include "ir/first_use.h"

#include "ir/id_map.h"
#include "ir/rewriter.h"

namespace spirula {

Loc placeOf(const Module& m, const GlobalOrder& globals, Id subject) {
  if (!subject || m[subject].loc) return m[subject].loc;
  IdSet users;
  users.insert(subject);
  Loc found;
  const auto follow = [&](Id id) {
    if (found) return;
    bool uses = m.typeOf(id) && users.contains(m.typeOf(id));
    m.forEachId(m[id], [&](Id operand) { uses = uses || users.contains(operand); });
    if (!uses) return;
    users.insert(id);
    found = m[id].loc;
  };
  for (const Id id : globals.insts) follow(id);
  for (const Function& function : m.functions) {
    follow(function.id);
    forEachInst(function, follow);
  }
  return found;
}

}  // namespace spirula
