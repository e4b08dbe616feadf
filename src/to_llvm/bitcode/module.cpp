#include "to_llvm/bitcode/module.h"

#include <fmt/core.h>

namespace spirula::to_llvm::bc {

Global& Module::addGlobal(std::string_view name, const Type* type, Linkage linkage,
                          uint32_t space) {
  const Field field{Field::Kind::Global, static_cast<uint32_t>(globals_.size())};
  Global& global = globals_.emplace_back(Global{{types.pointer(space), field}, {}, type, linkage});
  if (name.empty()) return global;
  auto entry = symbols_.try_emplace(name, &global);
  while (!entry.second)
    entry = symbols_.try_emplace(fmt::format("{}.{}", name, ++lastSuffix_), &global);
  global.name = entry.first->first();
  return global;
}

Global* Module::findFunction(std::string_view name) const {
  Global* found = symbols_.lookup(name);
  return found && found->isFunction() ? found : nullptr;
}

const Global* Module::functionAt(Value address) const {
  if (address.field.kind() != Field::Kind::Global) return nullptr;
  const Global& found = globals_[address.field.index()];
  return found.isFunction() ? &found : nullptr;
}

}  // namespace spirula::to_llvm::bc
