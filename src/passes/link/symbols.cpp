#include "passes/link/symbols.h"

#include <algorithm>

#include "ir/annotations.h"
#include "ir/declaration_views.h"
#include "ir/id_map.h"
#include "ir/types.h"
#include "opencl/builtins/kernel_body.h"
#include "opencl/mangling/mangling.h"

namespace spirula::linking {
namespace {

IdHashMap<bool> findConstructors(const Module& m) {
  IdHashMap<bool> constructors;
  for (const Id id : m.executionModes) {
    const view::Mode given{m[id]};
    if (given.mode == ExecutionMode::Initializer || given.mode == ExecutionMode::Finalizer)
      constructors[given.function] = true;
  }
  return constructors;
}

}  // namespace

std::string quoteSymbol(std::string_view name) {
  const std::optional<opencl::Signature> signature = opencl::demangle(name);
  return signature ? fmt::format("'{}' ({})", name, opencl::toString(*signature))
                   : fmt::format("'{}'", name);
}

ObjectSymbols symbolsOf(const Module& m, uint32_t object) {
  ObjectSymbols symbols;
  const Strengths strengths(m);
  const IdHashMap<bool> constructors = findConstructors(m);
  IdHashMap<std::string_view> kernelNames;
  for (const Id id : m.entryPoints) {
    const view::EntryPoint entry{m[id]};
    if (constructors.contains(entry.function)) continue;
    kernelNames[entry.function] = entry.name();
    symbols.definitions.push_back(
        {entry.name(), object, entry.function, strengths.of(entry.function, entry.name()), id});
  }
  const auto add = [&](Id id) {
    const Inst* found = findDecoration(m, id, Decoration::LinkageAttributes);
    if (!found) return;
    const view::Linkage linkage{*found};
    if (linkage.type == LinkageType::Import) {
      symbols.imports.push_back({linkage.name(), object, id});
    } else if (kernelNames.get(id) != linkage.name()) {
      symbols.definitions.push_back({linkage.name(), object, id, strengths.of(id, linkage.name())});
    }
  };
  for (const Function& function : m.functions) add(function.id);
  for (const Id global : m.globals) {
    if (isVariableOp(m.opOf(global))) add(global);
  }
  return symbols;
}

SymbolTable::SymbolTable(std::span<const Object> objects, Origins& origins,
                         Diagnostics& diagnostics)
    : objects_(objects), origins_(origins), diagnostics_(diagnostics), isIncluded_(objects.size()) {
  for (const Object& object : objects)
    symbols_.push_back(symbolsOf(object.module, symbols_.size()));
  const bool takesAll = std::ranges::all_of(objects, &Object::isOptional);
  for (uint32_t index = 0; index < objects.size(); ++index) {
    if (takesAll || !objects[index].isOptional) include(index);
  }
  includeNeeded();
}

const Symbol* SymbolTable::find(const Index& index, std::string_view name) {
  auto found = index.find(name);
  if (found == index.end() && name.starts_with(kKernelBodyPrefix))
    found = index.find(name.substr(kKernelBodyPrefix.size()));
  return found == index.end() ? nullptr : found->second;
}

const Symbol* SymbolTable::findDefinition(std::string_view name) const {
  return find(definitions_, name);
}

void SymbolTable::include(uint32_t object) {
  isIncluded_[object] = true;
  included_.push_back(object);
  const auto locate = [&](const Symbol& symbol) {
    return origins_.add(symbol.object, objects_[symbol.object].module[symbol.id].loc);
  };
  for (const Symbol& symbol : symbols_[object].definitions) {
    const Symbol*& chosen = definitions_[symbol.name];
    const bool isStrong = symbol.strength == Strength::Strong;
    if (chosen && isStrong && chosen->strength == Strength::Strong) {
      diagnostics_.error(locate(symbol), "{} is defined twice", quoteSymbol(symbol.name));
      diagnostics_.note(locate(*chosen), "the other definition is here");
    } else if (!chosen || isStrong) {
      chosen = &symbol;
    }
  }
}

// The order of the inputs matters only where two optional objects define one name.
void SymbolTable::includeNeeded() {
  Index offered;
  for (uint32_t object = 0; object < objects_.size(); ++object) {
    if (isIncluded_[object]) continue;
    for (const Symbol& symbol : symbols_[object].definitions) offered.emplace(symbol.name, &symbol);
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (size_t next = 0; next < included_.size(); ++next) {
    for (const Symbol& import : symbols_[included_[next]].imports) {
      if (findDefinition(import.name)) continue;
      if (const Symbol* offer = find(offered, import.name)) include(offer->object);
    }
  }
}

}  // namespace spirula::linking
