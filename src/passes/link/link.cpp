#include "passes/link/link.h"

#include <algorithm>
#include <deque>
#include <set>

#include "ir/builder.h"
#include "ir/declaration_views.h"
#include "ir/rewriter.h"
#include "opencl/lower/builtins.h"
#include "passes/link/copier.h"
#include "passes/link/symbols.h"
#include "target/layout.h"

namespace spirula::linking {
namespace {

bool isByValue(const Module& m, Id param) {
  return std::ranges::any_of(annotationsOf(m, param), [&](Id note) {
    if (m.opOf(note) != Op::Decorate) return false;
    const view::AnyDecorate given{m[note]};
    return given.decoration == Decoration::FuncParamAttr &&
           given.value<FunctionParameterAttribute>() == FunctionParameterAttribute::ByVal;
  });
}

class Linker {
 public:
  Linker(std::span<const Object> objects, Origins& origins, Diagnostics& diagnostics)
      : objects_(objects),
        origins_(origins),
        diagnostics_(diagnostics),
        table_(objects, origins, diagnostics),
        layout_(m_) {}

  Module run(bool makesLibrary) {
    openUnits();
    diagnostics_.abandonOnError();
    makesLibrary_ = makesLibrary || std::ranges::all_of(units_, [](const auto& unit) {
                      return !unit || unit->source.entryPoints.empty();
                    });
    for (uint32_t object = 0; object < units_.size(); ++object) {
      if (units_[object]) addRoots(object);
    }
    for (; !unfinished_.empty(); unfinished_.pop_front()) finish(unfinished_.front());
    diagnostics_.abandonOnError();
    separateNames();
    return std::move(m_);
  }

 private:
  class UnitCopier : public Copier {
   public:
    UnitCopier(Linker& linker, uint32_t object)
        : Copier(linker.objects_[object].module, linker.m_), linker_(linker), object_(object) {}

    Loc locOf(Id id) { return copyLoc(source()[id].loc); }

   private:
    Id copySymbol(Id symbol, Loc use) override {
      return linker_.bind({object_, symbol}, copyLoc(use));
    }
    // Types of one form become one type, so that the objects' signatures can be compared.
    bool isUniqued(Id id) const override {
      return isTypeOp(source().opOf(id)) || Copier::isUniqued(id);
    }
    Loc copyLoc(Loc loc) override { return linker_.origins_.add(object_, loc); }

    Linker& linker_;
    uint32_t object_;
  };
  struct Unit {
    Unit(Linker& linker, uint32_t object)
        : source(linker.objects_[object].module),
          copier(linker, object),
          functions(indexFunctions(source)) {}

    const Module& source;
    UnitCopier copier;
    IdHashMap<const Function*> functions;
    IdHashMap<const Symbol*> symbols;
  };
  struct Place {
    uint32_t object;
    Id id;
  };

  void openUnits() {
    std::optional<uint32_t> first;
    for (uint32_t object = 0; object < objects_.size(); ++object) {
      std::optional<Unit>& unit = units_.emplace_back();
      if (!table_.isIncluded(object)) continue;
      unit.emplace(*this, object);
      const ObjectSymbols& symbols = table_.of(object);
      for (const Symbol& symbol : symbols.definitions) unit->symbols[symbol.id] = &symbol;
      for (const Symbol& symbol : symbols.imports) unit->symbols[symbol.id] = &symbol;
      if (!first) first = object;
      checkAddressing(object, *first);
    }
    m_.addressingModel = objects_[first.value_or(0)].module.addressingModel;
    m_.memoryModel = MemoryModel::OpenCL;
  }

  void checkAddressing(uint32_t object, uint32_t first) {
    const auto bitsOf = [&](uint32_t index) {
      return objects_[index].module.addressingModel == AddressingModel::Physical64 ? 64 : 32;
    };
    if (bitsOf(object) == bitsOf(first)) return;
    diagnostics_.error(origins_.add(object, {}), "this has {}-bit pointers, unlike another input",
                       bitsOf(object));
    diagnostics_.note(origins_.add(first, {}), "this one has {}-bit pointers", bitsOf(first));
  }

  void addRoots(uint32_t object) {
    Unit& unit = *units_[object];
    addKernels(unit);
    for (const Id global : unit.source.globals) addGlobal(unit, global);
    for (const Id id : unit.source.trailer) m_.trailer.push_back(unit.copier.copy(id));
    if (!makesLibrary_) return;
    for (const Symbol& symbol : table_.of(object).definitions) {
      if (table_.findDefinition(symbol.name) == &symbol) unit.copier.copy(symbol.id);
    }
  }

  void addKernels(Unit& unit) {
    IdHashMap<bool> kept;
    for (const Id id : unit.source.entryPoints) {
      const view::EntryPoint entry{unit.source[id]};
      const Symbol* symbol = unit.symbols.get(entry.function);
      if (symbol && table_.findDefinition(symbol->name) != symbol) continue;
      kept[entry.function] = true;
      // Only the names of constructors can clash by now.
      const std::string name = claimName(entry.name());
      const Id made = addKernelEntryPoint(m_, unit.copier.copy(entry.function), name);
      m_[made].loc = unit.copier.locOf(entry.function);
    }
    for (const Id mode : unit.source.executionModes) {
      if (kept.contains(view::Mode{unit.source[mode]}.function))
        m_.executionModes.push_back(unit.copier.copy(mode));
    }
  }

  void addGlobal(Unit& unit, Id global) {
    const Inst& inst = unit.source[global];
    if (isVariableOp(inst.op)) {
      if (hasDecoration(unit.source, global, Decoration::HostAccessINTEL)) unit.copier.copy(global);
    } else if (!isStrengthMark(inst) &&
               (inst.op != Op::Source || !std::exchange(hasSource_, true))) {
      const Id made = unit.copier.copy(global);
      if (listed_.insert(made)) m_.globals.push_back(made);
    }
  }

  Id adopt(Place place) {
    unfinished_.push_back(place);
    return units_[place.object]->copier.adopt(place.id);
  }

  Id bind(Place place, Loc use) {
    const Symbol* own = units_[place.object]->symbols.get(place.id);
    if (!own) return adopt(place);
    const Symbol* chosen = table_.findDefinition(own->name);
    if (!chosen) {
      const auto [entry, isFirst] = imports_.emplace(own->name, own);
      if (isFirst) checkMissing(*own, use);
      chosen = entry->second;
    }
    if (chosen->object == place.object && chosen->id == place.id) return adopt(place);
    checkAgreement(*own, *chosen);
    return units_[chosen->object]->copier.copy(chosen->id);
  }

  // The pipeline judges intrinsics, and the launch sizes workgroup memory that nothing defines.
  void checkMissing(const Symbol& import, Loc use) {
    const Module& source = units_[import.object]->source;
    const bool isShared = isVariableOp(source.opOf(import.id)) &&
                          storageOf(source, source.typeOf(import.id)) == StorageClass::Workgroup;
    if (makesLibrary_ || isShared || import.name.starts_with("llvm.")) return;
    diagnostics_.error(use, "{} is used here, but no input defines it", quoteSymbol(import.name));
    diagnostics_.note(locOf(import), "it is declared here");
  }

  void checkAgreement(const Symbol& own, const Symbol& chosen) {
    if (agree(own, chosen)) return;
    diagnostics_.error(locOf(own), "{} is {} here, unlike in another input", quoteSymbol(own.name),
                       describe(own));
    diagnostics_.note(locOf(chosen), "there it is {}", describe(chosen));
  }

  bool agree(const Symbol& own, const Symbol& chosen) {
    Unit &mine = *units_[own.object], &theirs = *units_[chosen.object];
    const Function *declared = mine.functions.get(own.id),
                   *defined = theirs.functions.get(chosen.id);
    const auto same = [&](Id left, Id right) {
      const Id first = mine.copier.copy(left);
      return first == theirs.copier.copy(right);
    };
    if (!declared != !defined || !same(mine.source.typeOf(own.id), theirs.source.typeOf(chosen.id)))
      return false;
    if (declared) {
      return std::ranges::equal(declared->params, defined->params, [&](Id left, Id right) {
        return same(mine.source.typeOf(left), theirs.source.typeOf(right)) &&
               isByValue(mine.source, left) == isByValue(theirs.source, right);
      });
    }
    // An array may be declared without its length, and a compiler may give an aggregate the type of
    // its initializer.
    const Id wanted = mine.copier.copy(dataTypeOf(mine.source, own.id));
    const Id given = theirs.copier.copy(dataTypeOf(theirs.source, chosen.id));
    if (!isAggregate(m_, wanted) && !isAggregate(m_, given)) return wanted == given;
    return layout_.sizeOf(wanted) <= layout_.sizeOf(given);
  }

  std::string describe(const Symbol& symbol) const {
    const Unit& unit = *units_[symbol.object];
    const Module& m = unit.source;
    const Function* function = unit.functions.get(symbol.id);
    if (!function) {
      return fmt::format("a variable of {} in {} memory", describeType(m, dataTypeOf(m, symbol.id)),
                         spec::nameOf(storageOf(m, m.typeOf(symbol.id))));
    }
    std::string params;
    for (const Id param : function->params) {
      params += params.empty() ? "" : ", ";
      params += isByValue(m, param) ? "a struct by value" : describeType(m, m.typeOf(param));
    }
    return fmt::format("a function ({}) -> {}", params, describeType(m, m.typeOf(symbol.id)));
  }

  Loc locOf(const Symbol& symbol) { return units_[symbol.object]->copier.locOf(symbol.id); }

  void finish(Place place) {
    Unit& unit = *units_[place.object];
    if (const Function* function = unit.functions.get(place.id)) {
      unit.copier.finishFunction(*function);
    } else {
      unit.copier.finishVariable(place.id);
    }
    const Symbol* symbol = unit.symbols.get(place.id);
    const Id made = unit.copier.copy(place.id);
    const std::optional<LinkageType> linkage = linkageOf(m_, made);
    if (!symbol || linkage == LinkageType::Import) return;
    if (makesLibrary_) {
      if (linkage != LinkageType::LinkOnceODR)
        markStrength(m_, made, symbol->name, symbol->strength);
      return;
    }
    removeDecoration(m_, made, Decoration::LinkageAttributes);
    // Nothing can replace it any more.
    if (symbol->strength != Strength::Weak) return;
    if (m_.opOf(made) == Op::Function) {
      m_[made].set(view::Function::kControl, FunctionControl::None);
    } else if (storageOf(m_, m_.typeOf(made)) == StorageClass::UniformConstant) {
      decorate(m_, made, Decoration::Constant);
    }
  }

  // Drivers that translate to LLVM IR take functions of one name for one function, and one with a
  // builtin's name for the builtin.
  void separateNames() {
    std::vector<Id> all;
    all.reserve(m_.functions.size() + m_.globals.size());
    for (const Function& function : m_.functions) all.push_back(function.id);
    for (const Id global : m_.globals) {
      if (isVariableOp(m_.opOf(global))) all.push_back(global);
    }
    IdSet isPublic;
    for (const Id entry : m_.entryPoints) isPublic.insert(view::EntryPoint{m_[entry]}.function);
    for (const Id id : all) {
      if (!linkageOf(m_, id)) continue;
      isPublic.insert(id);
      names_.emplace(nameOf(m_, id));
    }
    for (const Id id : all) {
      const std::string_view name = nameOf(m_, id);
      if (name.empty() || isPublic.contains(id)) continue;
      if (m_.opOf(id) == Op::Function && opencl::Builtin::resolve(name)) names_.emplace(name);
      if (const std::string own = claimName(name); own != name) setName(m_, id, own);
    }
  }

  std::string claimName(std::string_view wanted) {
    std::string name(wanted);
    while (!names_.insert(name).second) name = fmt::format("{}.{}", wanted, ++lastSuffix_);
    return name;
  }

  std::span<const Object> objects_;
  Origins& origins_;
  Diagnostics& diagnostics_;
  SymbolTable table_;
  Module m_;
  Layout layout_;
  bool makesLibrary_ = false, hasSource_ = false;
  std::deque<std::optional<Unit>> units_;  // Empty for an object that is left out.
  std::deque<Place> unfinished_;
  std::unordered_map<std::string_view, const Symbol*> imports_;  // The first of each missing name.
  std::set<std::string> names_;
  uint32_t lastSuffix_ = 0;
  IdSet listed_;
};

}  // namespace

Module link(std::span<const Object> objects, bool makesLibrary, Origins& origins,
            Diagnostics& diagnostics) {
  return Linker(objects, origins, diagnostics).run(makesLibrary);
}

}  // namespace spirula::linking
