// The instructions that LLVM IR has too, or can say in a few of its own.
#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "opencl/builtins/ir_types.h"
#include "support/limits.h"
#include "to_llvm/operation.h"
#include "to_llvm/shader.h"

namespace spirula::to_llvm {
namespace {

using bc::Predicate;

// Views, as in ir/views.h. `insert` is none for an extraction.
struct BitField {
  view::Of<Op::BitFieldInsert, Op::BitFieldSExtract, Op::BitFieldUExtract> inst;
  Id base = inst.id(0), insert = inst->op == Op::BitFieldInsert ? inst.id(1) : Id{};
  Id offset = inst.id(inst->size - 2), count = inst.id(inst->size - 1);
};
// Direct, or through a pointer.
struct AnyCall {
  view::Of<Op::FunctionCall, Op::FunctionPointerCallINTEL> inst;
  Id callee = inst.id(0);
  Operands arguments = inst.rest(1);
};

Value splat(const Operation& o, Value scalar) {
  const Type* type = o.type();
  if (!type->isVector()) return scalar;
  const Value poison = o.constants().poison(type);
  return o.b.shuffle(o.b.insert(poison, scalar, 0), poison, llvm::SmallVector<int>(type->lanes()));
}

Value pairOf(const Operation& o, Value first, Value second) {
  return o.b.insert(o.b.insert(o.constants().poison(o.type()), first, 0), second, 1);
}

// Arithmetic.

template <bitc::BinaryOpcodes kOpcode>
Value binary(const Operation& o) {
  const auto [left, right] = o.operands();
  return o.b.binary(kOpcode, left, right);
}

template <bitc::BinaryOpcodes kOpcode>
Value shift(const Operation& o) {
  const auto [left, right] = o.operands();
  return o.b.binary(kOpcode, left, o.b.resize(right, left.type));
}

template <Predicate kPredicate>
Value compare(const Operation& o) {
  const auto [left, right] = o.operands();
  return o.b.compare(kPredicate, left, right);
}

Value negate(const Operation& o) {
  const Value value = o.operand();
  return o.b.binary(bitc::BINOP_SUB, o.constants().null(value.type), value);
}

Value invert(const Operation& o) {
  const Value value = o.operand();
  return o.b.binary(bitc::BINOP_XOR, value, o.constants().allOnes(value.type));
}

Value scale(const Operation& o) {
  const auto [vector, scalar] = o.operands();
  return o.b.binary(bitc::BINOP_MUL, vector, splat(o, scalar));
}

// The remainder with the sign of the divisor.
Value modulo(const Operation& o) {
  auto& b = o.b;
  const auto [left, right] = o.operands();
  const bool isFloat = o.inst.op == Op::FMod;
  const Value zero = o.constants().null(left.type);
  const Value remainder = b.binary(bitc::BINOP_SREM, left, right);
  const Predicate less = isFloat ? Predicate::FLt : Predicate::SLt;
  const Value isNegative = b.compare(less, remainder, zero);
  const Value signsDiffer = b.binary(bitc::BINOP_XOR, isNegative, b.compare(less, right, zero));
  const Value isInexact = b.compare(isFloat ? Predicate::FNe : Predicate::Ne, remainder, zero);
  const Value moved = b.binary(bitc::BINOP_ADD, remainder, right);
  return b.select(b.binary(bitc::BINOP_AND, isInexact, signsDiffer), moved, remainder);
}

Value withCarry(const Operation& o) {
  const auto [left, right] = o.operands();
  const bool adds = o.inst.op == Op::IAddCarry;
  const Value result = o.b.binary(adds ? bitc::BINOP_ADD : bitc::BINOP_SUB, left, right);
  const Value carry = o.b.compare(Predicate::ULt, adds ? result : left, adds ? left : right);
  return pairOf(o, result, o.b.resize(carry, result.type));
}

Value multiplyExtended(const Operation& o) {
  auto& b = o.b;
  const auto [left, right] = o.operands();
  const Type* narrow = left.type;
  const Type* wide = o.types().withScalar(narrow, o.types().integer(2 * narrow->width()));
  const bool isSigned = o.inst.op == Op::SMulExtended;
  const Value first = b.resize(left, wide, isSigned);
  const Value product = b.binary(bitc::BINOP_MUL, first, b.resize(right, wide, isSigned));
  const Value low = b.resize(product, narrow);
  const Value high =
      b.binary(bitc::BINOP_LSHR, product, o.constants().number(wide, narrow->width()));
  return pairOf(o, low, b.resize(high, narrow));
}

// A field may be empty or whole, and LLVM has no shift by the whole width.
Value bitField(const Operation& o) {
  auto& b = o.b;
  const BitField field{o.inst};
  const Value base = o[field.base];
  const Type* type = base.type;
  const Value offset = splat(o, b.resize(o[field.offset], type->scalar()));
  const Value count = splat(o, b.resize(o[field.count], type->scalar()));
  const Value zero = o.constants().null(type);
  const Value spare = b.binary(bitc::BINOP_SUB, o.constants().number(type, type->width()), count);
  Value result;
  if (field.insert) {
    const Value ones = b.binary(bitc::BINOP_LSHR, o.constants().allOnes(type), spare);
    const Value mask = b.binary(bitc::BINOP_SHL, ones, offset);
    const Value moved = b.binary(bitc::BINOP_SHL, o[field.insert], offset);
    const Value changes = b.binary(bitc::BINOP_AND, b.binary(bitc::BINOP_XOR, base, moved), mask);
    result = b.binary(bitc::BINOP_XOR, base, changes);
  } else {
    const Value top = b.binary(bitc::BINOP_SHL, base, b.binary(bitc::BINOP_SUB, spare, offset));
    const bool isSigned = o.inst.op == Op::BitFieldSExtract;
    result = b.binary(isSigned ? bitc::BINOP_ASHR : bitc::BINOP_LSHR, top, spare);
  }
  return b.select(b.compare(Predicate::Eq, count, zero), field.insert ? base : zero, result);
}

Value bitcast(const Operation& o) {
  Value value = o.operand();
  const Type* type = o.type();
  const auto addresses = [&](const Type* shape) {
    return o.types().withScalar(shape, o.types().address());
  };
  const bool makesPointers = type->scalar()->isPointer();
  if (value.type->scalar()->isPointer()) {
    if (makesPointers) return o.b.cast(bitc::CAST_ADDRSPACECAST, value, type);
    value = o.b.cast(bitc::CAST_PTRTOINT, value, addresses(value.type));
  }
  const Type* bits = makesPointers ? addresses(type) : type;
  const uint64_t count = uint64_t{bits->width()} * bits->lanes();
  if (value.type != bits &&
      (count == 0 || count != uint64_t{value.type->width()} * value.type->lanes())) {
    fail(o.inst.loc, "a bitcast to {} changes the number of bits",
         describeType(o.t.m, o.inst.type));
  }
  return o.b.cast(bitc::CAST_INTTOPTR, o.b.cast(bitc::CAST_BITCAST, value, bits), type);
}

template <bitc::CastOpcodes kOpcode>
Value cast(const Operation& o) {
  const Value value = o.operand();
  return o.b.cast(kOpcode, value, o.type());
}

template <bool kIsSigned>
Value convertInteger(const Operation& o) {
  const Value value = o.operand();
  return o.b.resize(value, o.type(), kIsSigned);
}

Value convertFloat(const Operation& o) {
  Value value = o.operand();
  const Type* type = o.type();
  // Between half and bfloat, neither is wider.
  if (value.type != type && value.type->width() == type->width())
    value = o.b.cast(bitc::CAST_FPEXT, value, o.types().withScalar(type, o.types().ieee(32)));
  const bool narrows = type->width() < value.type->width();
  return o.b.cast(narrows ? bitc::CAST_FPTRUNC : bitc::CAST_FPEXT, value, type);
}

// Composites.

// The verifier cannot check an index into an array whose length is a specialization constant.
uint32_t checkedIndex(const Operation& o, Value composite, uint32_t index) {
  if (index >= std::min<uint64_t>(composite.type->partCount(), bc::Field::kLimit))
    fail(o.inst.loc, "index {} is out of bounds", index);
  return index;
}

Value extract(const Operation& o) {
  Value value = o.operand();
  for (const Operand index : view::CompositeExtract{o.inst}.indices)
    value = o.b.extract(value, checkedIndex(o, value, index.word));
  return value;
}

Value insertAlong(const Operation& o, Value composite, std::span<const Operand> path) {
  const Value inserted = o[view::CompositeInsert{o.inst}.part];
  if (path.empty()) return inserted;
  const uint32_t index = checkedIndex(o, composite, path[0].word);
  const Value part =
      path.size() == 1 ? inserted : insertAlong(o, o.b.extract(composite, index), path.subspan(1));
  return o.b.insert(composite, part, index);
}

Value construct(const Operation& o) {
  Value result = o.constants().poison(o.type());
  uint32_t next = 0;
  for (const Operand each : o.inst.operands()) {
    const Value part = o[each.id()];
    const bool spreads = result.type->isVector() && part.type->isVector();
    for (uint32_t lane = 0; lane < (spreads ? part.type->lanes() : 1); ++lane) {
      const uint32_t index = checkedIndex(o, result, next++);
      result = o.b.insert(result, spreads ? o.b.extract(part, lane) : part, index);
    }
  }
  return result;
}

Value replicate(const Operation& o) {
  const Value part = o.operand();
  if (o.type()->isVector()) return splat(o, part);
  if (o.type()->partCount() > limits::kInstructions)
    fail(o.inst.loc, "{} has too many parts for LLVM IR", describeType(o.t.m, o.inst.type));
  Value result = o.constants().poison(o.type());
  for (uint32_t index = 0; index < o.type()->partCount(); ++index)
    result = o.b.insert(result, part, index);
  return result;
}

// LLVM shuffles only vectors of one length.
Value shuffle(const Operation& o) {
  const auto [left, right] = o.operands();
  const auto firstLanes = static_cast<int>(left.type->lanes());
  const int lanes = std::max(firstLanes, static_cast<int>(right.type->lanes()));
  const auto widen = [&](Value vector) {
    const auto present = static_cast<int>(vector.type->lanes());
    if (present == lanes) return vector;
    llvm::SmallVector<int, 16> mask(lanes, -1);
    std::iota(mask.begin(), mask.begin() + present, 0);
    return o.b.shuffle(vector, o.constants().poison(vector.type), mask);
  };
  llvm::SmallVector<int, 16> mask;
  for (const Operand component : view::VectorShuffle{o.inst}.lanes) {
    const auto lane = static_cast<int>(component.word);
    mask.push_back(lane < firstLanes ? lane : lane - firstLanes + lanes);
  }
  const Value first = widen(left);
  return o.b.shuffle(first, widen(right), mask);
}

Value extractLane(const Operation& o) {
  const auto [vector, index] = o.operands();
  return o.b.extractLane(vector, index);
}

Value insertLane(const Operation& o) {
  const auto [vector, lane] = o.operands();
  return o.b.insertLane(vector, lane, o[view::VectorInsertDynamic{o.inst}.index]);
}

Value select(const Operation& o) {
  const auto [condition, ifTrue] = o.operands();
  return o.b.select(condition, ifTrue, o[view::Select{o.inst}.ifFalse]);
}

// Calls.

Value call(const Operation& o) {
  llvm::SmallVector<Value, 8> arguments;
  const AnyCall given{o.inst};
  for (const Operand argument : given.arguments) arguments.push_back(o[argument.id()]);
  const Value address = o[given.callee];
  const bc::Global* callee = o.t.out.functionAt(address);
  const auto fits = [&](const Type* signature) {
    return signature->isVariadic || (signature->parts[0] == o.type() &&
                                     std::ranges::equal(std::span(signature->parts).subspan(1),
                                                        arguments, {}, {}, &Value::type));
  };
  if (callee && fits(callee->type))
    return o.b.call(callee->type, address, arguments, callee->convention, callee->attributes);
  // Two imports may share a name and differ in type, so the call has its own.
  std::vector<const Type*> parts{o.type()};
  for (const Value argument : arguments) parts.push_back(argument.type);
  return o.b.call(o.types().function(std::move(parts)), address, arguments,
                  callee ? callee->convention : bc::Convention::SpirFunction, 0);
}

// One whose operands and result have one type.
Value intrinsic(const Operation& o, std::string_view name) {
  llvm::SmallVector<Value, 3> arguments;
  for (const Operand argument : o.inst.operands()) arguments.push_back(o[argument.id()]);
  const Type* type = arguments[0].type;
  return o.b.resize(o.b.intrinsic(name, type, type, arguments), o.type());
}

Value assume(const Operation& o) {
  return o.b.intrinsic("llvm.assume", {}, o.types().nothing(), o.operand());
}

Value nothing(const Operation& /*o*/) { return {}; }

constexpr Handler arithmeticHandler(Op op) {
  switch (op) {
  case Op::FAdd:
  case Op::IAdd: return binary<bitc::BINOP_ADD>;
  case Op::FSub:
  case Op::ISub: return binary<bitc::BINOP_SUB>;
  case Op::FMul:
  case Op::IMul: return binary<bitc::BINOP_MUL>;
  case Op::UDiv: return binary<bitc::BINOP_UDIV>;
  case Op::FDiv:
  case Op::SDiv: return binary<bitc::BINOP_SDIV>;
  case Op::UMod: return binary<bitc::BINOP_UREM>;
  case Op::FRem:
  case Op::SRem: return binary<bitc::BINOP_SREM>;
  case Op::SMod:
  case Op::FMod: return modulo;
  case Op::BitwiseAnd:
  case Op::LogicalAnd: return binary<bitc::BINOP_AND>;
  case Op::BitwiseOr:
  case Op::LogicalOr: return binary<bitc::BINOP_OR>;
  case Op::BitwiseXor: return binary<bitc::BINOP_XOR>;
  case Op::ShiftLeftLogical: return shift<bitc::BINOP_SHL>;
  case Op::ShiftRightLogical: return shift<bitc::BINOP_LSHR>;
  case Op::ShiftRightArithmetic: return shift<bitc::BINOP_ASHR>;
  case Op::SNegate: return negate;
  case Op::FNegate: return [](const Operation& o) { return o.b.negateFloat(o.operand()); };
  case Op::Not:
  case Op::LogicalNot: return invert;
  case Op::VectorTimesScalar: return scale;
  case Op::IAddCarry:
  case Op::ISubBorrow: return withCarry;
  case Op::UMulExtended:
  case Op::SMulExtended: return multiplyExtended;
  case Op::BitFieldInsert:
  case Op::BitFieldSExtract:
  case Op::BitFieldUExtract: return bitField;
  case Op::BitCount: return [](const Operation& o) { return intrinsic(o, "llvm.ctpop"); };
  case Op::BitReverse: return [](const Operation& o) { return intrinsic(o, "llvm.bitreverse"); };
  case Op::FmaKHR: return [](const Operation& o) { return intrinsic(o, "llvm.fma"); };
  case Op::ArithmeticFenceEXT:
    return [](const Operation& o) { return intrinsic(o, "llvm.arithmetic.fence"); };
  default: return nullptr;
  }
}

constexpr Handler comparisonHandler(Op op) {
  switch (op) {
  case Op::IEqual:
  case Op::PtrEqual:
  case Op::LogicalEqual: return compare<Predicate::Eq>;
  case Op::INotEqual:
  case Op::PtrNotEqual:
  case Op::LogicalNotEqual: return compare<Predicate::Ne>;
  case Op::UGreaterThan: return compare<Predicate::UGt>;
  case Op::SGreaterThan: return compare<Predicate::SGt>;
  case Op::UGreaterThanEqual: return compare<Predicate::UGe>;
  case Op::SGreaterThanEqual: return compare<Predicate::SGe>;
  case Op::ULessThan: return compare<Predicate::ULt>;
  case Op::SLessThan: return compare<Predicate::SLt>;
  case Op::ULessThanEqual: return compare<Predicate::ULe>;
  case Op::SLessThanEqual: return compare<Predicate::SLe>;
  case Op::FOrdEqual: return compare<Predicate::FEq>;
  case Op::FUnordEqual: return compare<Predicate::FUEq>;
  case Op::LessOrGreater:
  case Op::FOrdNotEqual: return compare<Predicate::FNe>;
  case Op::FUnordNotEqual: return compare<Predicate::FUNe>;
  case Op::FOrdLessThan: return compare<Predicate::FLt>;
  case Op::FUnordLessThan: return compare<Predicate::FULt>;
  case Op::FOrdGreaterThan: return compare<Predicate::FGt>;
  case Op::FUnordGreaterThan: return compare<Predicate::FUGt>;
  case Op::FOrdLessThanEqual: return compare<Predicate::FLe>;
  case Op::FUnordLessThanEqual: return compare<Predicate::FULe>;
  case Op::FOrdGreaterThanEqual: return compare<Predicate::FGe>;
  case Op::FUnordGreaterThanEqual: return compare<Predicate::FUGe>;
  case Op::Ordered: return compare<Predicate::Ordered>;
  case Op::Unordered: return compare<Predicate::Unordered>;
  default: return nullptr;
  }
}

constexpr Handler conversionHandler(Op op) {
  switch (op) {
  case Op::ConvertFToU: return cast<bitc::CAST_FPTOUI>;
  case Op::ConvertFToS: return cast<bitc::CAST_FPTOSI>;
  case Op::ConvertUToF: return cast<bitc::CAST_UITOFP>;
  case Op::ConvertSToF: return cast<bitc::CAST_SITOFP>;
  case Op::UConvert: return convertInteger<false>;
  case Op::SConvert: return convertInteger<true>;
  case Op::FConvert: return convertFloat;
  default: return nullptr;
  }
}

constexpr Handler compositeHandler(Op op) {
  switch (op) {
  case Op::CompositeExtract: return extract;
  case Op::CompositeInsert:
    return [](const Operation& o) {
      const view::CompositeInsert insert{o.inst};
      return insertAlong(o, o[insert.composite], insert.indices);
    };
  case Op::CompositeConstruct: return construct;
  case Op::CompositeConstructReplicateEXT: return replicate;
  case Op::VectorShuffle: return shuffle;
  case Op::VectorExtractDynamic: return extractLane;
  case Op::VectorInsertDynamic: return insertLane;
  default: return nullptr;
  }
}

// These take values of any type.
constexpr Handler generalHandler(Op op) {
  switch (op) {
  case Op::ConvertPtrToU: return cast<bitc::CAST_PTRTOINT>;
  case Op::ConvertUToPtr: return cast<bitc::CAST_INTTOPTR>;
  case Op::Bitcast:
  case Op::PtrCastToGeneric:
  case Op::GenericCastToPtr:
  case Op::PtrCastToCrossWorkgroupALTERA:
  case Op::CrossWorkgroupCastToPtrALTERA: return bitcast;
  case Op::FunctionCall:
  case Op::FunctionPointerCallINTEL: return call;
  case Op::Select: return select;
  case Op::CopyObject: return [](const Operation& o) { return o.operand(); };
  case Op::Undef: return [](const Operation& o) { return o.constants().undef(o.type()); };
  case Op::AssumeTrueKHR: return assume;
  case Op::ExpectKHR: return [](const Operation& o) { return intrinsic(o, "llvm.expect"); };
  case Op::Nop:
  case Op::Line:
  case Op::NoLine:
  case Op::LoopControlINTEL: return nothing;
  default: return nullptr;
  }
}

// What an opcode alone says about an instruction.
struct Translation {
  enum class Kind : uint8_t { None, Always, Arithmetic, Conversion, Composite };
  Kind kind = Kind::None;
  Handler handler = nullptr;  // Null for what `translateBody` takes itself.
};

constexpr Translation findComputation(Op op) {
  using enum Translation::Kind;
  if (const Handler handler = generalHandler(op)) return {Always, handler};
  if (const Handler handler = arithmeticHandler(op)) return {Arithmetic, handler};
  if (const Handler handler = comparisonHandler(op)) return {Arithmetic, handler};
  if (const Handler handler = conversionHandler(op)) return {Conversion, handler};
  if (const Handler handler = compositeHandler(op)) return {Composite, handler};
  return {};
}

// For the usual opcodes. A chain of switches would be hard to predict.
constexpr auto kComputations = [] {
  std::array<Translation, 256> table;
  for (size_t opcode = 0; opcode < table.size(); ++opcode)
    table[opcode] = findComputation(static_cast<Op>(opcode));
  return table;
}();

Translation translationOf(Op op) {
  using enum Translation::Kind;
  const auto opcode = static_cast<size_t>(op);
  const Translation found =
      opcode < kComputations.size() ? kComputations[opcode] : findComputation(op);
  if (found.kind != None) return found;
  if (const Handler handler = memoryHandler(op)) return {Always, handler};
  const bool isInBody =
      op == Op::Phi || op == Op::CopyLogical || isVariableOp(op) || isTerminator(op);
  return {isInBody ? Always : None};
}

bool isExtended(Op op) { return op == Op::ExtInst || op == Op::ExtInstWithForwardRefsKHR; }

std::string_view setOf(const Module& m, const Inst& inst) {
  return view::Import{m[view::ExtInst{inst}.set]}.name;
}

// One that LLVM knows only as a handle or as bits.
bool isForeignNumber(const Module& m, Id type) {
  const Inst& scalar = m[scalarOf(m, type)];
  return opencl::isHandleOp(scalar.op) ||
         (scalar.op == Op::TypeFloat && scalar.size > 1 && !isBFloat16(m, type));
}

}  // namespace

bool hasLlvmForm(const Module& m, const Inst& inst) {
  if (isExtended(inst.op)) {
    return view::ExtInst{inst}.set != m.openClImport() &&
           setOf(m, inst) != spec::of(ExtSet::OpenClStd).importName;
  }
  if (inst.op == Op::AccessChain && inst.size > 1) {
    // A matrix has components, but its type in LLVM IR has none.
    return !opencl::isHandle(m, pointeeOf(m, m.typeOf(view::AccessChain{inst}.base)));
  }
  using enum Translation::Kind;
  const Translation::Kind kind = translationOf(inst.op).kind;
  if (kind == None || kind == Always) return kind == Always;
  const Id first = inst.size == 0 ? inst.type : m.typeOf(view::Unary{inst}.value);
  if (kind == Composite) {
    const bool extracts = inst.op == Op::CompositeExtract || inst.op == Op::VectorExtractDynamic;
    return !opencl::isHandle(m, extracts ? first : inst.type);
  }
  if (kind == Arithmetic) return !isForeignNumber(m, first);
  return !isForeignNumber(m, first) && !isForeignNumber(m, inst.type) &&
         opencl::isPlainConversion(m, inst);
}

Value translateOperation(Translator& t, const Inst& inst) {
  if (t.isShader && !view::isNonSemantic(t.m, inst)) {
    for (const auto find : {shaderMemoryHandler, shaderIntrinsicHandler}) {
      if (const Handler handler = find(t.m, inst)) return handler({t, t.builder, inst});
    }
    if (!hasLlvmForm(t.m, inst)) refuseInShader(inst, fmt::format("Op{}", spec::nameOf(inst.op)));
  }
  if (isExtended(inst.op)) {
    if (view::isNonSemantic(t.m, inst)) return {};
    fail(inst.loc, "the instruction set '{}' has no form in LLVM IR", setOf(t.m, inst));
  }
  return translationOf(inst.op).handler({t, t.builder, inst});
}

}  // namespace spirula::to_llvm
