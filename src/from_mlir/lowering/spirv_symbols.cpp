#include "from_mlir/lowering/spirv_symbols.h"

#include "from_mlir/input/spirv_text.h"

namespace spirula::from_mlir {
namespace {

const Module& parsedSymbols(Lowering& l, Operation container) {
  if (!l.module.spirvSymbols) {
    std::vector<size_t> numbers;
    for (Operation op = container.region().first(); op; op = op.next()) {
      if (!definesSpirvSymbol(op.name())) continue;
      const Attr number = op.attr(SpirvText::kNumber);
      numbers.push_back(number ? static_cast<size_t>(number.integer()) : kAll);
    }
    l.module.spirvSymbols = l.module.input.spirv.parseDefinitions(numbers, l.loc);
    for (const Id id : l.module.spirvSymbols->globals) {
      l.module.spirvSymbolsByName.emplace(nameOf(*l.module.spirvSymbols, id), id);
    }
  }
  return *l.module.spirvSymbols;
}

class SymbolImporter {
 public:
  SymbolImporter(Lowering& l, const Module& from) : l_(l), from_(from) {}

  Id refer(std::string_view name) {
    const auto found = l_.module.spirvSymbolsByName.find(name);
    if (found == l_.module.spirvSymbolsByName.end()) {
      fail(l_.loc, "'@{}' is not a variable or specialization constant of the spirv dialect", name);
    }
    const Id id = found->second;
    return from_.opOf(id) == Op::Variable ? variable(id) : constant(id);
  }

 private:
  Id& copyOf(Id id) { return l_.module.variables[Handle(&from_[id])]; }

  Id constant(Id id) {
    const Inst& inst = from_[id];
    if (inst.op == Op::Variable) fail(l_.loc, "an initializer must be a constant");
    if (!isSpecConstantOp(inst.op)) return importInto(l_.m, from_, id);
    if (copyOf(id)) return copyOf(id);
    std::vector<Operand> operands(inst.operands().begin(), inst.operands().end());
    from_.forEachIdPosition(inst, [&](uint32_t at) { operands[at] = constant(inst.id(at)); });
    const Id type = importInto(l_.m, from_, inst.type);
    if (inst.op == Op::SpecConstant && bitWidth(l_.m, type) < 32) {
      operands[0].word &= static_cast<uint32_t>(lowBits(bitWidth(l_.m, type)));
    }
    const Id copy = l_.m.create(inst.op, type, operands, l_.loc);
    setName(l_.m, copy, nameOf(from_, id));
    if (const std::optional<uint32_t> number = decorationValue(from_, id, Decoration::SpecId)) {
      decorate(l_.m, copy, Decoration::SpecId, {*number});
    }
    return copyOf(id) = copy;
  }

  Id variable(Id id) {
    const Id data = importInto(l_.m, from_, dataTypeOf(from_, id));
    const StorageClass storage = storageOf(from_, from_.typeOf(id));
    const std::optional<uint32_t> builtIn = decorationValue(from_, id, Decoration::BuiltIn);
    if (builtIn && storage == StorageClass::Input && isInt(l_.m, data)) {
      // Each target has its own form of a built-in, so the pointer is to a copy.
      const Id copy = l_.localVariable(data);
      l_.store(copy, l_.readBuiltIn(static_cast<BuiltIn>(*builtIn), data));
      return copy;
    }
    if (storage != StorageClass::Workgroup && storage != StorageClass::Private &&
        storage != StorageClass::UniformConstant && storage != StorageClass::CrossWorkgroup) {
      fail(l_.loc, "a variable in {} storage must be an argument of the kernel",
           spec::nameOf(storage));
    }
    if (copyOf(id)) return copyOf(id);
    const Id initializer = initializerOf(from_, id);
    const Id copy =
        addGlobalVariable(l_.m, data, storage, initializer ? constant(initializer) : Id{}, l_.loc);
    setName(l_.m, copy, nameOf(from_, id));
    return copyOf(id) = copy;
  }

  Lowering& l_;
  const Module& from_;
};

}  // namespace

Id referToSpirvSymbol(Lowering& l, Operation definition) {
  return SymbolImporter(l, parsedSymbols(l, definition.parent()))
      .refer(definition.attr("sym_name").string());
}

}  // namespace spirula::from_mlir
