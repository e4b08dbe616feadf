#include "from_llvm/globals/initializers.h"

#include "from_llvm/metadata/locations.h"

namespace spirula::from_llvm {

namespace {

// What OpSpecConstantOp allows in a kernel, of what a constant expression can become.
bool isConstantOperation(Op op) {
  const Category category = spec::of(op).category;
  return op == Op::PtrOffset || category == Category::Conversion ||
         category == Category::Arithmetic || category == Category::Bit ||
         category == Category::Relational || op == Op::CompositeExtract ||
         op == Op::CompositeInsert || op == Op::VectorShuffle;
}

// Sets the bits of a scalar constant in `bytes`, from bit `position` on.
void depositBits(const Module& m, Id scalar, uint64_t position, std::vector<uint8_t>& bytes) {
  const Inst& inst = m[scalar];
  if (inst.op == Op::Undef) return;
  if (!isFixedConstant(m, scalar)) {
    refuse("an initializer cannot hold an address as {}", describeType(m, inst.type));
  }
  const uint32_t width = bitWidth(m, inst.type);
  for (uint32_t bit = 0; bit < width; ++bit, ++position) {
    const bool isSet = inst.op == Op::Constant ? (inst.word(bit / 32) >> bit % 32 & 1) != 0
                                               : inst.op == Op::ConstantTrue;
    if (isSet) bytes[position / 8] |= static_cast<uint8_t>(1U << position % 8);
  }
}

Id partOf(Module& m, Id value, uint32_t index) {
  const Id part = constantPart(m, value, index);
  if (!part) refuse("an initializer cannot compute {}", describeType(m, m.typeOf(value)));
  return part;
}

}  // namespace

void Initializers::initialize(size_t variable) {
  Module& m = context_.m;
  const Loc loc = locOfSymbol(variable);
  const Id id = symbols_.find(variable);
  locateFailures(loc, [&] {
    const Symbol& symbol = context_.bitcode.symbols[variable];
    const Id computed = constants_.get(symbol.value, loc);
    expectType(m, computed, context_.types.valueType(symbol.type));
    Id value = toModuleLevel(computed);
    constants_.discardInstructions();

    const StorageClass storage = storageOf(m, m.typeOf(id));
    const Id dataType = dataTypeOf(m, id);
    // clang gives `groupshared` the zero of any C++ global, which HLSL does not promise.
    const bool isUndefined =
        m.opOf(value) == Op::Undef ||
        (storage == StorageClass::Workgroup && context_.bitcode.platform == Platform::Shader);
    if (isUndefined && storage != StorageClass::UniformConstant) return;
    const bool isEmpty = isUndefined || context_.layout.sizeOf(m.typeOf(value)) == 0;
    value = isEmpty ? nullConstant(m, dataType) : toStorage(value);
    m.define(id, Op::UntypedVariableKHR, m.typeOf(id), {storage, m.typeOf(value), value});
  });
}

Id Initializers::toModuleLevel(Id value) {
  Module& m = context_.m;
  if (m.opOf(value) == Op::FunctionCall) {
    refuse("an initializer cannot hold an address that only an invocation knows");
  }
  if (isModuleLevel(m, value)) return value;
  if (const Id known = moduleLevel_.get(value)) return known;
  if (symbols_.builtInVariables().contains(value)) {
    refuse("an initializer cannot hold the address of a built-in variable");
  }
  Inst& inst = m[value];
  m.forEachIdOperand(inst, [&](Operand& operand) { operand = toModuleLevel(operand.id()); });
  Id result;
  if (inst.op == Op::CompositeConstruct) {
    result = m.intern(Op::SpecConstantComposite, inst.type, inst.operands());
  } else if (isConstantOperation(inst.op)) {
    std::vector<Operand> operands{inst.op};
    operands.insert(operands.end(), inst.operands().begin(), inst.operands().end());
    result = m.intern(Op::SpecConstantOp, inst.type, operands);
  } else {
    refuse("an initializer cannot use Op{}", spec::nameOf(inst.op));
  }
  return moduleLevel_[value] = result;
}

Id Initializers::toStorage(Id value) {
  Module& m = context_.m;
  const Id stored = context_.layout.storageType(m.typeOf(value));
  if (m.opOf(value) == Op::Undef || m.opOf(value) == Op::ConstantNull) {
    return nullConstant(m, stored);
  }
  if (stored == m.typeOf(value)) return value;
  if (const Id known = stored_.get(value)) return known;
  const Id result = convertToStorage(value, stored);
  return stored_[value] = result;
}

Id Initializers::convertToStorage(Id value, Id stored) {
  Module& m = context_.m;
  const Id type = m.typeOf(value);
  std::vector<Id> parts;
  if (m.opOf(type) == Op::TypeStruct) {
    for (const DataLayout::Field& field : context_.layout.fieldsOf(type)) {
      const bool isPadding = field.member == DataLayout::Field::kPadding;
      parts.push_back(isPadding ? nullConstant(m, field.type)
                                : toStorage(partOf(m, value, field.member)));
    }
  } else if (isArray(m, type) || (isVector(m, type) && isPlainScalar(m, scalarOf(m, type)))) {
    const uint64_t count = partCount(m, type).value_or(0);
    for (uint32_t index = 0; index < count; ++index) {
      parts.push_back(toStorage(partOf(m, value, index)));
    }
    parts.resize(partCount(m, stored).value_or(0), nullConstant(m, partType(m, stored)));
  } else {
    return toWords(value, stored);
  }
  return compositeConstant(m, stored, parts);
}

Id Initializers::toWords(Id value, Id stored) {
  Module& m = context_.m;
  const Id type = m.typeOf(value);
  std::vector<uint8_t> bytes(context_.layout.sizeOf(type));
  for (uint32_t lane = 0; lane < laneCount(m, type); ++lane) {
    depositBits(m, isVector(m, type) ? partOf(m, value, lane) : value,
                uint64_t{lane} * bitWidth(m, type), bytes);
  }
  const Id word = isArray(m, stored) ? partType(m, stored) : stored;
  const uint32_t wordSize = bitWidth(m, word) / 8;
  std::vector<Id> words;
  for (size_t first = 0; first < bytes.size(); first += wordSize) {
    uint64_t bits = 0;
    for (uint32_t byte = 0; byte < wordSize; ++byte)
      bits |= uint64_t{bytes[first + byte]} << 8 * byte;
    words.push_back(bitsConstant(m, word, bits));
  }
  return word == stored ? words[0] : compositeConstant(m, stored, words);
}

}  // namespace spirula::from_llvm
