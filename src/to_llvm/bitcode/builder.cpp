#include "to_llvm/bitcode/builder.h"

#include <llvm/ADT/SmallVector.h>

#include <algorithm>

#include "support/bits.h"

namespace spirula::to_llvm::bc {
namespace {

// LLVM has dropped the other constant expressions, one version after another.
bool isConstantOpcode(bitc::BinaryOpcodes opcode) {
  return opcode == bitc::BINOP_ADD || opcode == bitc::BINOP_SUB || opcode == bitc::BINOP_XOR;
}

bool isConstantOpcode(bitc::CastOpcodes opcode) {
  return opcode == bitc::CAST_TRUNC || opcode >= bitc::CAST_PTRTOINT;
}

}  // namespace

Value Builder::append(bitc::FunctionCodes code, const Type* type, llvm::ArrayRef<Field> fields) {
  if (makesConstants) throw NotConstant{};
  const bool hasValue = type && !type->isVoid();
  module_.instructions.push_back({static_cast<uint32_t>(module_.fields.size()),
                                  static_cast<uint32_t>(fields.size()), static_cast<uint8_t>(code),
                                  0, hasValue});
  for (const Field field : fields) module_.fields.push_back(field);
  ++body_->count;
  lastType_ = type;
  return hasValue ? Value{type, {Field::Kind::Local, valueCount_++}} : Value{};
}

void Builder::enter(Global& function, uint32_t blockCount) {
  body_ = &function.body;
  body_->blockCount = blockCount;
  body_->first = module_.instructions.size();
  valueCount_ = function.parameterCount();
}

void Builder::setName(Value local, std::string_view name) {
  if (!name.empty()) body_->names.push_back({local.field.index(), false, name});
}

void Builder::setBlockName(uint32_t block, std::string_view name) {
  if (!name.empty()) body_->names.push_back({block, true, name});
}

void Builder::setLocation(const Location& location) {
  auto& locations = body_->locations;
  if (!locations.empty() && locations.back().first == body_->count) locations.pop_back();
  locations.emplace_back(body_->count, location);
}

bool Builder::isLastResult(Value value) const {
  return module_.instructions.back().hasValue &&
         value.field == Field(Field::Kind::Local, valueCount_ - 1);
}

void Builder::attach(std::string_view kind, Metadata node) {
  body_->attachments.push_back({body_->count - 1, {module_.metadata.kind(kind), node}});
}

void Builder::addWrapFlag(bitc::OverflowingBinaryOperatorOptionalFlags flag) {
  Instruction& last = module_.instructions.back();
  if (last.code == bitc::FUNC_CODE_INST_BINOP) last.flags |= 1U << flag;
}

void Builder::setFastMathFlags(uint8_t flags) {
  Instruction& last = module_.instructions.back();
  switch (last.code) {
  case bitc::FUNC_CODE_INST_CMP2: {
    const Field predicate = module_.fields.back();
    if (predicate.index() < static_cast<uint32_t>(Predicate::Eq)) last.flags = flags;
    break;
  }
  case bitc::FUNC_CODE_INST_BINOP:
  case bitc::FUNC_CODE_INST_UNOP:
  case bitc::FUNC_CODE_INST_VSELECT:
  case bitc::FUNC_CODE_INST_PHI:
  case bitc::FUNC_CODE_INST_CALL:
    if (lastType_->scalar()->isFloat()) last.flags = flags;
    break;
  default: break;
  }
}

Value Builder::binary(bitc::BinaryOpcodes opcode, Value left, Value right) {
  if (makesConstants && isConstantOpcode(opcode) && left.type->scalar()->isInteger())
    return module_.constants.expression(left.type, bitc::CST_CODE_CE_BINOP, {opcode, left, right});
  return append(bitc::FUNC_CODE_INST_BINOP, left.type, {left, right, opcode});
}

Value Builder::negateFloat(Value value) {
  return append(bitc::FUNC_CODE_INST_UNOP, value.type, {value, uint32_t{bitc::UNOP_FNEG}});
}

Value Builder::compare(Predicate predicate, Value left, Value right) {
  return append(bitc::FUNC_CODE_INST_CMP2,
                module_.types.withScalar(left.type, module_.types.boolean()),
                {left, right, static_cast<uint32_t>(predicate)});
}

Value Builder::select(Value condition, Value ifTrue, Value ifFalse) {
  return append(bitc::FUNC_CODE_INST_VSELECT, ifTrue.type, {ifTrue, ifFalse, condition});
}

Value Builder::cast(bitc::CastOpcodes opcode, Value value, const Type* type) {
  if (value.type == type) return value;
  const bool isAddress = opcode == bitc::CAST_ADDRSPACECAST && !value.isLocal();
  if (isAddress || (makesConstants && isConstantOpcode(opcode)))
    return module_.constants.expression(type, bitc::CST_CODE_CE_CAST, {opcode, value.type, value});
  return append(bitc::FUNC_CODE_INST_CAST, type, {value, type, opcode});
}

Value Builder::resize(Value integer, const Type* type, bool isSigned) {
  if (integer.type == type) return integer;
  const uint32_t from = integer.type->width();
  if (const auto bits = module_.constants.integerOf(integer); bits && type->width() <= 64)
    return module_.constants.number(type, isSigned ? signExtend(*bits, from) : *bits);
  const bitc::CastOpcodes extension = isSigned ? bitc::CAST_SEXT : bitc::CAST_ZEXT;
  return cast(type->width() < from ? bitc::CAST_TRUNC : extension, integer, type);
}

Value Builder::extract(Value composite, uint32_t index) {
  if (composite.type->isVector()) return extractLane(composite, word(index));
  return append(bitc::FUNC_CODE_INST_EXTRACTVAL, composite.type->part(index), {composite, index});
}

Value Builder::insert(Value composite, Value part, uint32_t index) {
  if (composite.type->isVector()) return insertLane(composite, part, word(index));
  return append(bitc::FUNC_CODE_INST_INSERTVAL, composite.type, {composite, part, index});
}

Value Builder::extractLane(Value vector, Value index) {
  return append(bitc::FUNC_CODE_INST_EXTRACTELT, vector.type->scalar(), {vector, index});
}

Value Builder::insertLane(Value vector, Value lane, Value index) {
  return append(bitc::FUNC_CODE_INST_INSERTELT, vector.type, {vector, lane, index});
}

Value Builder::shuffle(Value first, Value second, llvm::ArrayRef<int> lanes) {
  TypeTable& types = module_.types;
  llvm::SmallVector<Field, 16> indices;
  for (const int lane : lanes)
    indices.push_back(lane < 0 ? module_.constants.poison(types.word()) : word(lane));
  const Value mask = module_.constants.aggregate(types.vector(types.word(), lanes.size()), indices);
  return append(bitc::FUNC_CODE_INST_SHUFFLEVEC, types.vector(first.type->scalar(), lanes.size()),
                {first, second, mask});
}

Value Builder::allocate(const Type* type, Value count, uint64_t alignment) {
  // The alignment is split around the flags.
  constexpr uint32_t kLowBits = 5, kExplicitType = 1U << 6, kHighShift = 8;
  const uint32_t encoded = encodeAlignment(alignment != 0 ? alignment : type->alignment);
  const uint32_t packed =
      (encoded & lowBits(kLowBits)) | kExplicitType | encoded >> kLowBits << kHighShift;
  return append(bitc::FUNC_CODE_INST_ALLOCA, module_.types.pointer(0),
                {type, count.type, count, packed});
}

Value Builder::load(const Type* type, Value pointer, uint64_t alignment, bool isVolatile) {
  return append(bitc::FUNC_CODE_INST_LOAD, type,
                {pointer, type, encodeAlignment(alignment != 0 ? alignment : type->alignment),
                 isVolatile ? 1U : 0U});
}

void Builder::store(Value value, Value pointer, uint64_t alignment, bool isVolatile) {
  append(bitc::FUNC_CODE_INST_STORE, nullptr,
         {pointer, value, encodeAlignment(alignment != 0 ? alignment : value.type->alignment),
          isVolatile ? 1U : 0U});
}

Value Builder::elementPointer(const Type* source, Value base, llvm::ArrayRef<Value> indices,
                              bool inBounds) {
  if (!base.isLocal() && std::ranges::none_of(indices, &Value::isLocal)) {
    llvm::SmallVector<Field> fields{source, base.type, base};
    for (const Value index : indices) fields.append({index.type, index});
    return module_.constants.expression(
        base.type, inBounds ? bitc::CST_CODE_CE_INBOUNDS_GEP : bitc::CST_CODE_CE_GEP_OLD, fields);
  }
  const Value result =
      append(bitc::FUNC_CODE_INST_GEP, base.type, {inBounds ? 1U : 0U, source, base});
  for (const Value index : indices) extend(index);
  return result;
}

Value Builder::update(bitc::RMWOperations operation, Value pointer, Value value,
                      bitc::AtomicOrderingCodes ordering, SyncScope scope) {
  constexpr uint32_t kNotVolatile = 0;
  return append(bitc::FUNC_CODE_INST_ATOMICRMW, value.type,
                {pointer, value, operation, kNotVolatile, ordering, fieldOf(scope),
                 encodeAlignment(value.type->alignment)});
}

Value Builder::compareAndExchange(Value pointer, Value expected, Value value,
                                  bitc::AtomicOrderingCodes ordering, SyncScope scope) {
  constexpr uint32_t kNotVolatile = 0, kStrong = 0;
  const auto onFailure = ordering == bitc::ORDERING_MONOTONIC ? ordering : bitc::ORDERING_ACQUIRE;
  // The reader works out the type of the pair, so any will do here.
  const Value pair = append(bitc::FUNC_CODE_INST_CMPXCHG, value.type,
                            {pointer, expected, value, kNotVolatile, ordering, fieldOf(scope),
                             onFailure, kStrong, encodeAlignment(value.type->alignment)});
  return append(bitc::FUNC_CODE_INST_EXTRACTVAL, value.type, {pair, 0U});
}

void Builder::fence(SyncScope scope) {
  append(bitc::FUNC_CODE_INST_FENCE, nullptr, {bitc::ORDERING_ACQREL, fieldOf(scope)});
}

Value Builder::call(const Type* signature, Value callee, llvm::ArrayRef<Value> arguments,
                    Convention convention, uint32_t attributes) {
  const uint32_t markers =
      static_cast<uint32_t>(convention) << bitc::CALL_CCONV | 1U << bitc::CALL_EXPLICIT_TYPE;
  const Value result = append(bitc::FUNC_CODE_INST_CALL, signature->parts[0],
                              {attributes, markers, signature, callee});
  for (const Value argument : arguments) extend(argument);
  return result;
}

// LLVM gives an intrinsic its attributes itself.
Value Builder::intrinsic(std::string_view name, llvm::ArrayRef<const Type*> overloads,
                         const Type* result, llvm::ArrayRef<Value> arguments, uint32_t attributes) {
  std::string symbol(name);
  for (const Type* type : overloads) symbol.append(".").append(suffixOf(type));
  std::vector<const Type*> parts{result};
  for (const Value argument : arguments) parts.push_back(argument.type);
  const Type* signature = module_.types.function(std::move(parts));
  const Global* callee = module_.findFunction(symbol);
  if (!callee) callee = &module_.addGlobal(symbol, signature, Linkage::External);
  return call(signature, callee->address, arguments, Convention::C, attributes);
}

void Builder::describe(bool isAddress, Value value, Metadata variable, Metadata expression) {
  const Type* type = module_.types.metadata();
  const auto place = static_cast<uint32_t>(body_->described.size());
  body_->described.push_back(value);
  intrinsic(isAddress ? "llvm.dbg.declare" : "llvm.dbg.value", {}, module_.types.nothing(),
            {{type, place}, {type, variable.number}, {type, expression.number}});
  module_.instructions.back().code = Instruction::kDebugCall;
}

Value Builder::phi(const Type* type) { return append(bitc::FUNC_CODE_INST_PHI, type, {type}); }

void Builder::setIncoming(uint32_t instruction, const Type* type, llvm::ArrayRef<Field> pairs) {
  Instruction& phi = module_.instructions[body_->first + instruction];
  phi.first = module_.fields.size();
  phi.count = 1 + pairs.size();
  module_.fields.emplace_back(type);
  module_.fields.insert(module_.fields.end(), pairs.begin(), pairs.end());
}

void Builder::switchOn(Value selector, uint32_t otherwise, llvm::ArrayRef<Field> cases) {
  append(bitc::FUNC_CODE_INST_SWITCH, nullptr, {selector.type, selector, otherwise});
  for (const Field field : cases) extend(field);
}

}  // namespace spirula::to_llvm::bc
