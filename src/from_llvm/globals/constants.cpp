#include "from_llvm/globals/constants.h"

#include <llvm/Bitcode/LLVMBitCodes.h>

#include <algorithm>

#include "from_llvm/functions/operations.h"
#include "ir/views.h"
#include "support/limits.h"

namespace spirula::from_llvm {

namespace {

namespace bitc = llvm::bitc;

Id convertWideInteger(Module& m, Record record, Id type) {
  std::vector<uint32_t> words;
  for (const uint64_t encoded : record.operands) {
    const uint64_t bits = decodeSigned(encoded);
    words.push_back(static_cast<uint32_t>(bits));
    words.push_back(static_cast<uint32_t>(bits >> 32));
  }
  return wideConstant(m, type, words);
}

// Most constants are integers or floats of one or two words. None for any other.
Id convertPlainNumber(Module& m, Record record, Id type) {
  const Inst& scalar = m[type];
  uint64_t bits = 0;
  if (record.code == bitc::CST_CODE_INTEGER && scalar.op == Op::TypeInt) {
    bits = decodeSigned(record[0]);
  } else if (record.code == bitc::CST_CODE_FLOAT && scalar.op == Op::TypeFloat) {
    bits = record[0];
  } else {
    return {};
  }
  const auto low = static_cast<uint32_t>(bits), high = static_cast<uint32_t>(bits >> 32);
  const uint32_t width = bitWidth(m, type);
  if (width == 32) return m.intern(Op::Constant, type, {low});
  return width == 64 ? m.intern(Op::Constant, type, {low, high}) : Id{};
}

// An array or a vector of numbers, as their bits.
Id convertData(Module& m, Record record, Id type) {
  const size_t count = record.size() + (record.code == bitc::CST_CODE_CSTRING ? 1 : 0);
  require((isArray(m, type) || isVector(m, type)) && partCount(m, type) == count,
          "constant data does not fit its type");
  const Id element = partType(m, type);
  require(m.opOf(element) == Op::TypeInt || m.opOf(element) == Op::TypeFloat,
          "constant data does not fit its type");
  std::vector<Id> parts(count);
  for (size_t index = 0; index < count; ++index) {
    parts[index] = bitsConstant(m, element, record.orZero(index));
  }
  return compositeConstant(m, type, parts);
}

}  // namespace

bool isModuleLevel(const Module& m, Id value) {
  const Op op = m.opOf(value);
  return isConstantOp(op) || op == Op::Undef || op == Op::UntypedVariableKHR ||
         op == Op::ConstantFunctionPointerINTEL;
}

Constants::Constants(Context& context, Symbols& symbols)
    : context_(context), symbols_(symbols), values_(context.bitcode.valueCount()), b_(context.m) {
  b_.enter(gathered_);
  b_.startBlock({});
}

void Constants::enterFunction(const FunctionBody& body) {
  body_ = &body;
  values_.resize(body.firstConstant + body.constants.constants.size());
}

void Constants::leaveFunction(Function& function) {
  std::vector<Id>& entry = function.blocks.front().insts;
  entry.insert(entry.begin(), b_.block().insts.begin(), b_.block().insts.end());
  discardInstructions();
  values_.resize(context_.bitcode.valueCount());
  body_ = nullptr;
}

void Constants::discardInstructions() {
  b_.block().insts.clear();
  for (const uint64_t number : temporaries_) values_[number] = {};
  temporaries_.clear();
}

inline std::optional<Constants::Entry> Constants::findEntry(uint64_t number) const {
  if (body_ != nullptr && number >= body_->firstConstant && number < values_.size()) {
    const ConstantRecord& constant = body_->constants.constants[number - body_->firstConstant];
    return Entry{body_->constants.records[constant.record], constant.type};
  }
  const Bitcode& bitcode = context_.bitcode;
  const ConstantRecord* constant = bitcode.findConstant(number);
  if (constant == nullptr) return std::nullopt;
  return Entry{bitcode.constants.records[constant->record], constant->type};
}

std::optional<Record> Constants::findRecord(uint64_t number) const {
  const std::optional<Entry> entry = findEntry(number);
  return entry ? std::optional(entry->record) : std::nullopt;
}

const Symbol* Constants::findSymbol(uint64_t number) const {
  const std::vector<Symbol>& symbols = context_.bitcode.symbols;
  for (uint32_t depth = 0; depth < limits::kTypeDepth; ++depth) {
    if (number < symbols.size()) {
      if (symbols[number].kind != Symbol::Kind::Alias) return &symbols[number];
      number = symbols[number].value;
      continue;
    }
    const std::optional<Record> cast = findRecord(number);
    if (!cast || cast->code != bitc::CST_CODE_CE_CAST) break;
    if ((*cast)[0] != bitc::CAST_BITCAST && (*cast)[0] != bitc::CAST_ADDRSPACECAST) break;
    number = (*cast)[2];
  }
  return nullptr;
}

std::optional<size_t> Constants::findFunction(uint64_t number) const {
  const Symbol* symbol = findSymbol(number);
  if (symbol == nullptr || symbol->kind != Symbol::Kind::Function) return std::nullopt;
  return symbol - context_.bitcode.symbols.data();
}

std::optional<std::string> Constants::findString(uint64_t number) const {
  const Symbol* symbol = findSymbol(number);
  if (symbol == nullptr || !symbol->isConstant || !symbol->isDefined) return std::nullopt;
  const std::optional<Record> bytes = findRecord(symbol->value);
  if (bytes && bytes->code == bitc::CST_CODE_NULL) return "";
  if (!bytes || (bytes->code != bitc::CST_CODE_CSTRING && bytes->code != bitc::CST_CODE_STRING)) {
    return std::nullopt;
  }
  const std::string text = bytes->text();
  return text.substr(0, text.find('\0'));
}

Id Constants::get(uint64_t number, Loc loc) {
  if (const std::optional<Entry> entry = findEntry(number)) {
    const Id type = context_.types.valueType(entry->type);
    if (const Id plain = convertPlainNumber(context_.m, entry->record, type)) return plain;
  }
  b_.loc = loc;
  return convert(number, 0);
}

Id Constants::convert(uint64_t number, uint32_t depth) {
  require(number < values_.size(), "a constant does not exist");
  if (values_[number]) return values_[number];
  if (depth > limits::kTypeDepth) {
    refuse("constants are nested more than {} deep", limits::kTypeDepth);
  }
  Id value;
  if (number < context_.bitcode.symbols.size()) {
    value = convertSymbol(number, depth + 1);
  } else {
    const std::optional<Entry> entry = findEntry(number);
    require(entry.has_value(), "a constant does not exist");
    const Id type = context_.types.valueType(entry->type);

    value = convertRecord(entry->record, type, depth + 1);
    expectType(context_.m, value, type);
  }
  if (!isModuleLevel(context_.m, value)) temporaries_.push_back(number);
  return values_[number] = value;
}

Id Constants::convertSymbol(size_t number, uint32_t depth) {
  const Symbol& symbol = context_.bitcode.symbols[number];
  context_.locations.noteUse(number, b_.loc);
  if (symbol.kind == Symbol::Kind::Alias) return convert(symbol.value, depth);
  const Id type = context_.types.pointerType(symbol.addressSpace);
  if (symbol.kind == Symbol::Kind::Function) return functionAddress(number, type);
  if (const Id address = shaderVariables_.addressOf(b_, number)) return address;
  return castPointer(b_, symbols_.variable(number), type);
}

Id Constants::functionAddress(size_t number, Id type) {
  Module& m = context_.m;
  const std::string_view name = context_.bitcode.symbols[number].name;
  // clang stores this in a block's literal, but always calls the function directly.
  if (name.find("_block_invoke") != std::string_view::npos) return nullConstant(m, type);
  // A virtual table has these for the methods that nothing may call.
  if (name == "__cxa_pure_virtual" || name == "__cxa_deleted_virtual") return nullConstant(m, type);
  const Id function = symbols_.function(number).id;
  const Id typed = pointerType(m, view::Function{m[function]}.type, storageOf(m, type));
  return b_.bitcast(m.intern(Op::ConstantFunctionPointerINTEL, typed, {function}), type);
}

Id Constants::convertRecord(Record record, Id type, uint32_t depth) {
  Module& m = context_.m;
  switch (record.code) {
  case bitc::CST_CODE_NULL: return nullConstant(m, type);
  case bitc::CST_CODE_UNDEF:
  case bitc::CST_CODE_POISON: return undefValue(m, type);
  case bitc::CST_CODE_INTEGER:
    require(isIntOrBool(m, type), "an integer constant has another type");
    return intConstant(m, type, static_cast<int64_t>(decodeSigned(record[0])));
  case bitc::CST_CODE_WIDE_INTEGER:
    require(isInt(m, type), "an integer constant has another type");
    return convertWideInteger(m, record, type);
  case bitc::CST_CODE_FLOAT:
    require(isFloat(m, type), "a float constant has another type");
    return bitsConstant(m, type, record[0]);
  case bitc::CST_CODE_STRING:
  case bitc::CST_CODE_CSTRING:
  case bitc::CST_CODE_DATA: return convertData(m, record, type);
  case bitc::CST_CODE_AGGREGATE: return convertAggregate(record, type, depth);
  default: return convertExpression(record, type, depth);
  }
}

Id Constants::convertAggregate(Record record, Id type, uint32_t depth) {
  Module& m = context_.m;
  require((isAggregate(m, type) || isVector(m, type)) && partCount(m, type) == record.size(),
          "a constant aggregate does not fit its type");
  std::vector<Id> parts(record.size());
  bool isFixed = true;
  for (size_t index = 0; index < parts.size(); ++index) {
    parts[index] = convert(record[index], depth);
    expectType(m, parts[index], partType(m, type, index));
    isFixed = isFixed && (isFixedConstant(m, parts[index]) || m.opOf(parts[index]) == Op::Undef);
  }
  return isFixed ? compositeConstant(m, type, parts) : b_.construct(type, parts);
}

Id Constants::convertExpression(Record record, Id type, uint32_t depth) {
  // In order, since each may emit instructions.
  const auto operands = [&](std::initializer_list<size_t> positions) {
    std::vector<Id> values;
    for (const size_t position : positions) values.push_back(convert(record[position], depth));
    return values;
  };
  std::vector<Id> values;
  switch (record.code) {
  case bitc::CST_CODE_CE_CAST: return castOperation(b_, record[0], convert(record[2], depth), type);
  case bitc::CST_CODE_CE_UNOP: return unaryOperation(b_, record[0], convert(record[1], depth));
  case bitc::CST_CODE_CE_BINOP:
    values = operands({1, 2});
    return binaryOperation(b_, record[0], values[0], values[1]);
  case bitc::CST_CODE_CE_CMP:
    values = operands({1, 2});
    return comparison(b_, record[3], values[0], values[1]);
  case bitc::CST_CODE_CE_SELECT:
    values = operands({0, 1, 2});
    return selection(b_, values[0], values[1], values[2]);
  case bitc::CST_CODE_CE_EXTRACTELT:
    values = operands({1, 3});
    return extractElement(b_, values[0], values[1]);
  case bitc::CST_CODE_CE_INSERTELT:
    values = operands({0, 1, 3});
    return insertElement(b_, values[0], values[1], values[2]);
  case bitc::CST_CODE_CE_SHUFFLEVEC:
  case bitc::CST_CODE_CE_SHUFVEC_EX:
    values = operands({record.size() - 3, record.size() - 2, record.size() - 1});
    return shuffleVector(b_, values[0], values[1], values[2]);
  case bitc::CST_CODE_CE_GEP:
  case bitc::CST_CODE_CE_GEP_OLD:
  case bitc::CST_CODE_CE_INBOUNDS_GEP:
  case bitc::CST_CODE_CE_GEP_WITH_INRANGE:
  case bitc::CST_CODE_CE_GEP_WITH_INRANGE_INDEX_OLD: return convertElementPointer(record, depth);
  case bitc::CST_CODE_DSO_LOCAL_EQUIVALENT:
  case bitc::CST_CODE_NO_CFI_VALUE: return convert(record[1], depth);
  case bitc::CST_CODE_BLOCKADDRESS: refuse("SPIR-V cannot take a block's address; use a switch");
  default: refuse("a constant of this kind (bitcode record {}) is not supported", record.code);
  }
}

// After the pointee type, and flags and a range if the form has them, come pairs of a type and a
// value.
Id Constants::convertElementPointer(Record record, uint32_t depth) {
  const bool hasFlags =
      record.code != bitc::CST_CODE_CE_GEP_OLD && record.code != bitc::CST_CODE_CE_INBOUNDS_GEP;
  const bool inBounds = hasFlags ? (record[1] >> bitc::GEP_INBOUNDS & 1) != 0
                                 : record.code == bitc::CST_CODE_CE_INBOUNDS_GEP;
  size_t position = hasFlags ? 2 : 1;
  if (record.code == bitc::CST_CODE_CE_GEP_WITH_INRANGE) position += 3;

  const Id base = convert(record[position + 1], depth);
  std::vector<Id> indices;
  for (position += 2; position < record.size(); position += 2) {
    indices.push_back(convert(record[position + 1], depth));
  }
  const Id pointee = context_.types.valueType(record[0]);
  return elementPointer(b_, context_.layout, pointee, base, indices, inBounds);
}

}  // namespace spirula::from_llvm
