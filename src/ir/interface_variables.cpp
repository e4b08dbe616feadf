#include "ir/interface_variables.h"

#include <algorithm>
#include <vector>

#include "ir/id_map.h"
#include "ir/interface_constant.h"

namespace spirula {

void markExternallyInitialized(Module& m, Id variable) {
  std::vector<Operand> text;
  appendString(text, kExternallyInitialized);
  decorate(m, variable, Decoration::UserSemantic, text);
}

bool isExternallyInitialized(const Module& m, Id variable) {
  return std::ranges::any_of(annotationsOf(m, variable), [&](Id note) {
    return isDecorationOp(m.opOf(note)) && saysExternallyInitialized(view::Decorate{m[note]});
  });
}

void recordConstructors(Module& m) {
  std::vector<Id> constructors;
  for (const Id id : m.executionModes) {
    const view::Mode mode{m[id]};
    if (mode.mode == ExecutionMode::Initializer) constructors.push_back(mode.function);
  }
  if (constructors.empty()) return;
  IdHashMap<Id> entryPoints;
  for (const Id id : m.entryPoints) entryPoints[view::EntryPoint{m[id]}.function] = id;
  InterfaceConstant content = readInterfaceConstant(m, m.globals);
  content.program.constructors.clear();
  for (const Id function : constructors) {
    if (const Id id = entryPoints.get(function)) {
      content.program.constructors.emplace_back(view::EntryPoint{m[id]}.name());
    }
  }
  writeInterfaceConstant(m, content);
}

}  // namespace spirula
