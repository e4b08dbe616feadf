#include "from_llvm/functions/operations.h"

#include <llvm/Bitcode/LLVMBitCodes.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "from_llvm/errors.h"
#include "from_llvm/types/type_table.h"

namespace spirula::from_llvm {

namespace {

namespace bitc = llvm::bitc;

// By opcode.
constexpr Op kIntegerOperations[] = {Op::IAdd,
                                     Op::ISub,
                                     Op::IMul,
                                     Op::UDiv,
                                     Op::SDiv,
                                     Op::UMod,
                                     Op::SRem,
                                     Op::ShiftLeftLogical,
                                     Op::ShiftRightLogical,
                                     Op::ShiftRightArithmetic,
                                     Op::BitwiseAnd,
                                     Op::BitwiseOr,
                                     Op::BitwiseXor};
constexpr Op kFloatOperations[] = {Op::FAdd, Op::FSub, Op::FMul, Op::Nop,
                                   Op::FDiv, Op::Nop,  Op::FRem};

// By predicate. The first and the last for floats are `false` and `true`.
constexpr Op kFloatComparisons[] = {Op::Nop,
                                    Op::FOrdEqual,
                                    Op::FOrdGreaterThan,
                                    Op::FOrdGreaterThanEqual,
                                    Op::FOrdLessThan,
                                    Op::FOrdLessThanEqual,
                                    Op::FOrdNotEqual,
                                    Op::Ordered,
                                    Op::Unordered,
                                    Op::FUnordEqual,
                                    Op::FUnordGreaterThan,
                                    Op::FUnordGreaterThanEqual,
                                    Op::FUnordLessThan,
                                    Op::FUnordLessThanEqual,
                                    Op::FUnordNotEqual,
                                    Op::Nop};
constexpr uint64_t kFirstIntegerPredicate = 32;
constexpr Op kIntegerComparisons[] = {
    Op::IEqual,    Op::INotEqual,      Op::UGreaterThan, Op::UGreaterThanEqual,
    Op::ULessThan, Op::ULessThanEqual, Op::SGreaterThan, Op::SGreaterThanEqual,
    Op::SLessThan, Op::SLessThanEqual};

constexpr uint32_t kUndefinedLane = 0xffffffff;

Op lookUp(std::span<const Op> table, uint64_t index) {
  require(index < table.size() && table[index] != Op::Nop, "an operation does not fit its type");
  return table[index];
}

Id addressOf(Builder& b, Id pointer) {
  const Id type = withScalar(b.m, b.m.typeOf(pointer), sizeType(b.m));
  if (b.m.opOf(pointer) == Op::ConstantNull) return nullConstant(b.m, type);
  return b.emit(Op::ConvertPtrToU, type, {pointer});
}

Id pointerAt(Builder& b, Id address, Id type) {
  const Id wide = b.intCast(address, withScalar(b.m, type, sizeType(b.m)));
  return b.emit(Op::ConvertUToPtr, type, {wide});
}

Id comparePointers(Builder& b, Op op, Id left, Id right) {
  const bool isEquality = op == Op::IEqual || op == Op::INotEqual;
  if (isEquality && !isVector(b.m, b.m.typeOf(left))) {
    return b.emit(op == Op::IEqual ? Op::PtrEqual : Op::PtrNotEqual, boolType(b.m), {left, right});
  }
  const Id leftAddress = addressOf(b, left);
  return b.compare(op, leftAddress, addressOf(b, right));
}

bool isHandle(const Module& m, Id type) { return bitWidth(m, type) == 0 && !isAggregate(m, type); }

Id reinterpret(Builder& b, Id value, Id type) {
  const Module& m = b.m;
  const Id from = m.typeOf(value);
  if (from == type) return value;
  // Typed pointers spell a handle as a pointer, and may cast it like one.
  if ((isHandle(m, from) && isPointer(m, type)) || (isPointer(m, from) && isHandle(m, type))) {
    return b.bitcast(value, type);
  }
  const uint32_t bits = bitWidth(m, from) * laneCount(m, from);
  require(bits != 0 && bits == bitWidth(m, type) * laneCount(m, type), "a bitcast changes size");
  if (scalarOf(m, from) == type) return b.extract(value, 0);
  if (scalarOf(m, type) == from) return b.splat(value, type);
  require(!holdsPointers(m, from) && !holdsPointers(m, type), "a bitcast takes a pointer");
  return b.bitcast(value, type);
}

bool castFits(const Module& m, uint64_t opcode, Id from, Id to) {
  const bool narrows = bitWidth(m, to) < bitWidth(m, from);
  const bool widens = bitWidth(m, to) > bitWidth(m, from);
  switch (opcode) {
  case bitc::CAST_TRUNC: return isIntOrBool(m, from) && isIntOrBool(m, to) && narrows;
  case bitc::CAST_ZEXT:
  case bitc::CAST_SEXT: return isIntOrBool(m, from) && isIntOrBool(m, to) && widens;
  case bitc::CAST_FPTOUI:
  case bitc::CAST_FPTOSI: return isFloat(m, from) && isIntOrBool(m, to);
  case bitc::CAST_UITOFP:
  case bitc::CAST_SITOFP: return isIntOrBool(m, from) && isFloat(m, to);
  case bitc::CAST_FPTRUNC:
  case bitc::CAST_FPEXT: return isFloat(m, from) && isFloat(m, to);
  case bitc::CAST_PTRTOADDR:
  case bitc::CAST_PTRTOINT: return holdsPointers(m, from) && isIntOrBool(m, to);
  case bitc::CAST_INTTOPTR: return isIntOrBool(m, from) && holdsPointers(m, to);
  case bitc::CAST_ADDRSPACECAST: return holdsPointers(m, from) && holdsPointers(m, to);
  default: return false;
  }
}

// The usual cast changes the width of one integer that is no constant. OpNop for any other.
Op simpleCast(const Module& m, uint64_t opcode, Id value, Id type) {
  const Id source = m.typeOf(value);
  if (m.opOf(source) != Op::TypeInt || m.opOf(type) != Op::TypeInt || isFixedConstant(m, value))
    return Op::Nop;
  const uint32_t from = bitWidth(m, source), to = bitWidth(m, type);
  if (to < from) return opcode == bitc::CAST_TRUNC ? Op::UConvert : Op::Nop;
  if (to == from) return Op::Nop;
  return opcode == bitc::CAST_SEXT   ? Op::SConvert
         : opcode == bitc::CAST_ZEXT ? Op::UConvert
                                     : Op::Nop;
}

bool isWithinGeneric(StorageClass storage) {
  return storage == StorageClass::Function || storage == StorageClass::Workgroup ||
         storage == StorageClass::CrossWorkgroup || storage == StorageClass::Generic;
}

// Adds up the constant steps between the variable ones.
class AddressWalk {
 public:
  AddressWalk(Builder& b, Id base, bool inBounds) : b_(b), pointer_(base), inBounds_(inBounds) {}

  void add(uint64_t bytes) { offset_ += bytes; }

  void add(Id index, uint64_t stride) {
    if (const std::optional<int64_t> known = constantSigned(b_.m, index)) {
      add(static_cast<uint64_t>(*known) * stride);
      return;
    }
    flush();
    if (stride > UINT32_MAX || bitWidth(b_.m, b_.m.typeOf(index)) > 64) {
      index = b_.intCast(index, sizeType(b_.m), Sign::Signed);
    }
    if (stride > UINT32_MAX) {
      index = b_.binary(Op::IMul, index, static_cast<int64_t>(std::exchange(stride, 1)));
    }
    pointer_ = b_.offsetPointer(pointer_, index, static_cast<uint32_t>(stride), inBounds_);
  }

  Id flush() {
    if (offset_ == 0) return pointer_;
    const uint32_t width = bitWidth(b_.m, b_.m.typeOf(pointer_));
    pointer_ = b_.offsetPointer(pointer_, signExtend(std::exchange(offset_, 0), width), inBounds_);
    return pointer_;
  }

 private:
  Builder& b_;
  Id pointer_;
  uint64_t offset_ = 0;
  bool inBounds_;
};

Id scalarElementPointer(Builder& b, DataLayout& layout, Id type, Id base, Ids indices,
                        bool inBounds) {
  const Module& m = b.m;
  require(isPointer(m, m.typeOf(base)), "getelementptr starts at no pointer");
  AddressWalk walk(b, base, inBounds);
  for (const Id& index : indices) {
    require(isIntOrBool(m, m.typeOf(index)), "an index is no integer");
    if (&index == indices.data()) {
      walk.add(index, layout.sizeOf(type));
    } else if (const Id element = layout.elementOf(type)) {
      type = element;
      walk.add(index, layout.sizeOf(type));
    } else {
      const uint64_t member = constantBits(m, index).value_or(UINT64_MAX);
      require(m.opOf(type) == Op::TypeStruct && member < m[type].size, "a member does not exist");
      walk.add(layout.offsetOf(type, member));
      type = m[type].id(member);
    }
  }
  return walk.flush();
}

// The usual step along an array is one PtrOffset as it stands. None for any other.
Id simpleElementPointer(Builder& b, DataLayout& layout, Id type, Id base, Id index, bool inBounds) {
  const Module& m = b.m;
  const Id pointer = m.typeOf(base);
  const Inst& step = m[index];
  if (!isUntypedPointer(m, pointer) || m.opOf(step.type) != Op::TypeInt ||
      bitWidth(m, step.type) > 64)
    return {};
  const uint64_t stride = layout.sizeOf(type);
  if (stride == 0 || stride > UINT32_MAX) return {};
  // Equal constant offsets should look alike, so they count bytes.
  if (step.op == Op::Constant && (stride != 1 || constantBits(m, index) == 0U)) return {};
  return b.emit(Op::PtrOffset, pointer,
                {base, index, static_cast<uint32_t>(stride), inBounds ? 1U : 0U});
}

// Checks the path, appends it to `operands`, and returns the type that it leads to.
Id followPath(const Module& m, Id type, std::span<const uint64_t> path,
              std::vector<Operand>& operands) {
  require(!path.empty(), "an aggregate's part has no index");
  for (const uint64_t index : path) {
    require(isAggregate(m, type) && index < partCount(m, type).value_or(0) && index <= UINT32_MAX,
            "a part of an aggregate does not exist");
    type = partType(m, type, index);
    operands.emplace_back(static_cast<uint32_t>(index));
  }
  return type;
}

// SPIR-V takes a lane's index as signed, and LLVM as unsigned.
Id laneIndex(Builder& b, Id index) {
  const uint32_t width = bitWidth(b.m, b.m.typeOf(index));
  return width == 32 || width == 64 ? index : b.intCast(index, intType(b.m, 32));
}

void checkLaneAccess(const Module& m, Id vector, Id index) {
  const Id type = m.typeOf(index);
  require(isVector(m, m.typeOf(vector)) && isIntOrBool(m, type) && !isVector(m, type),
          "a lane is taken from no vector, or by no integer");
}

}  // namespace

Id unaryOperation(Builder& b, uint64_t opcode, Id value) {
  require(opcode == bitc::UNOP_FNEG && isFloat(b.m, b.m.typeOf(value)), "fneg takes no float");
  return b.unary(Op::FNegate, value);
}

Id binaryOperation(Builder& b, uint64_t opcode, Id left, Id right) {
  const Id type = b.m.typeOf(left);
  expectType(b.m, right, type);
  const Op kind = b.m.opOf(scalarOf(b.m, type));
  if (kind == Op::TypeInt) return b.emit(lookUp(kIntegerOperations, opcode), type, {left, right});
  if (kind == Op::TypeFloat) return b.emit(lookUp(kFloatOperations, opcode), type, {left, right});
  require(kind == Op::TypeBool, "an operation does not fit its type");
  return b.binary(lookUp(kIntegerOperations, opcode), left, right);
}

Id comparison(Builder& b, uint64_t predicate, Id left, Id right) {
  Module& m = b.m;
  const Id type = m.typeOf(left);
  expectType(m, right, type);
  if (isFloat(m, type)) {
    if (predicate == 0 || predicate == std::size(kFloatComparisons) - 1) {
      return bitsConstant(m, withScalar(m, type, boolType(m)), predicate);
    }
    return b.compare(lookUp(kFloatComparisons, predicate), left, right);
  }
  const Op op = lookUp(kIntegerComparisons, predicate - kFirstIntegerPredicate);
  if (holdsPointers(m, type)) return comparePointers(b, op, left, right);
  if (!isIntOrBool(m, type)) refuse("values of type {} cannot be compared", describeType(m, type));
  return b.compare(op, left, right);
}

Id selection(Builder& b, Id condition, Id ifTrue, Id ifFalse) {
  const Module& m = b.m;
  const Id type = m.typeOf(ifTrue), conditionType = m.typeOf(condition);
  expectType(m, ifFalse, type);
  require(isBool(m, conditionType) &&
              (!isVector(m, conditionType) || haveSameShape(m, conditionType, type)),
          "a select has a bad condition");
  return b.select(condition, ifTrue, ifFalse);
}

Id castOperation(Builder& b, uint64_t opcode, Id value, Id type) {
  const Module& m = b.m;
  const Id from = m.typeOf(value);
  if (const Op op = simpleCast(m, opcode, value, type); op != Op::Nop)
    return b.emit(op, type, {value});
  if (opcode == bitc::CAST_BITCAST ||
      (opcode == bitc::CAST_ADDRSPACECAST && (isHandle(m, from) || isHandle(m, type)))) {
    return reinterpret(b, value, type);
  }
  if (!haveSameShape(m, from, type) || !castFits(m, opcode, from, type)) {
    refuse("there is no such cast from {} to {}", describeType(m, from), describeType(m, type));
  }
  switch (opcode) {
  case bitc::CAST_TRUNC:
  case bitc::CAST_ZEXT: return b.intCast(value, type, Sign::Unsigned);
  case bitc::CAST_SEXT: return b.intCast(value, type, Sign::Signed);
  case bitc::CAST_FPTOUI: return b.floatToInt(value, type, Sign::Unsigned);
  case bitc::CAST_FPTOSI: return b.floatToInt(value, type, Sign::Signed);
  case bitc::CAST_UITOFP: return b.intToFloat(value, type, Sign::Unsigned);
  case bitc::CAST_SITOFP: return b.intToFloat(value, type, Sign::Signed);
  case bitc::CAST_FPTRUNC:
  case bitc::CAST_FPEXT: return b.floatCast(value, type);
  case bitc::CAST_INTTOPTR: return pointerAt(b, value, type);
  case bitc::CAST_ADDRSPACECAST: return castPointer(b, value, type);
  default: return b.intCast(addressOf(b, value), type);
  }
}

Id castPointer(Builder& b, Id pointer, Id type) {
  Module& m = b.m;
  if (m.typeOf(pointer) == type) return pointer;
  if (m.opOf(pointer) == Op::ConstantNull) return nullConstant(m, type);
  const StorageClass from = storageOf(m, scalarOf(m, m.typeOf(pointer)));
  const StorageClass to = storageOf(m, scalarOf(m, type));
  if (!isWithinGeneric(from) || !isWithinGeneric(to)) {
    return pointerAt(b, addressOf(b, pointer), type);
  }
  if (from != StorageClass::Generic) {
    const Id generic = withScalar(m, type, untypedPointerType(m, StorageClass::Generic));
    pointer = b.emit(Op::PtrCastToGeneric, generic, {pointer});
  }
  return to == StorageClass::Generic ? pointer : b.emit(Op::GenericCastToPtr, type, {pointer});
}

Id elementPointer(Builder& b, DataLayout& layout, Id pointee, Id base, Ids indices, bool inBounds) {
  if (indices.size() == 1) {
    if (const Id simple = simpleElementPointer(b, layout, pointee, base, indices[0], inBounds))
      return simple;
  }
  Module& m = b.m;
  Id shape = m.typeOf(base);
  for (const Id index : indices) {
    if (isVector(m, m.typeOf(index))) shape = m.typeOf(index);
  }
  if (!isVector(m, shape)) return scalarElementPointer(b, layout, pointee, base, indices, inBounds);

  std::vector<Id> pointers, laneIndices;
  for (uint32_t lane = 0; lane < laneCount(m, shape); ++lane) {
    const auto laneOf = [&](Id value) {
      if (!isVector(m, m.typeOf(value))) return value;
      require(haveSameShape(m, m.typeOf(value), shape), "vectors of indices differ in length");
      return b.extract(value, lane);
    };
    laneIndices.clear();
    for (const Id index : indices) laneIndices.push_back(laneOf(index));
    pointers.push_back(
        scalarElementPointer(b, layout, pointee, laneOf(base), laneIndices, inBounds));
  }
  return b.construct(withScalar(m, shape, m.typeOf(pointers[0])), pointers);
}

Id extractElement(Builder& b, Id vector, Id index) {
  Module& m = b.m;
  checkLaneAccess(m, vector, index);
  const Id type = m.typeOf(vector);
  if (const std::optional<uint64_t> lane = constantBits(m, index)) {
    if (*lane >= laneCount(m, type)) return undefValue(m, scalarOf(m, type));
    return b.extract(vector, static_cast<uint32_t>(*lane));
  }
  return b.emit(Op::VectorExtractDynamic, scalarOf(m, type), {vector, laneIndex(b, index)});
}

Id insertElement(Builder& b, Id vector, Id element, Id index) {
  Module& m = b.m;
  checkLaneAccess(m, vector, index);
  const Id type = m.typeOf(vector);
  expectType(m, element, scalarOf(m, type));
  if (const std::optional<uint64_t> lane = constantBits(m, index)) {
    if (*lane >= laneCount(m, type)) return undefValue(m, type);
    return b.insert(vector, element, static_cast<uint32_t>(*lane));
  }
  return b.emit(Op::VectorInsertDynamic, type, {vector, element, laneIndex(b, index)});
}

Id shuffleVector(Builder& b, Id first, Id second, Id mask) {
  Module& m = b.m;
  const Id type = m.typeOf(first), maskType = m.typeOf(mask);
  expectType(m, second, type);
  require(isVector(m, type) && isVector(m, maskType), "a shuffle takes no vectors");
  std::vector<Operand> operands{first, second};
  operands.reserve(2 + laneCount(m, maskType));
  for (uint32_t lane = 0; lane < laneCount(m, maskType); ++lane) {
    const Id choice = constantPart(m, mask, lane);
    require(static_cast<bool>(choice), "a shuffle's mask is no constant");
    const std::optional<uint64_t> source = constantBits(m, choice);
    require(source < uint64_t{2} * laneCount(m, type), "a shuffle's mask is out of range");
    operands.emplace_back(static_cast<uint32_t>(source.value_or(kUndefinedLane)));
  }
  return b.emit(Op::VectorShuffle, withScalar(m, maskType, scalarOf(m, type)), operands);
}

Id extractValue(Builder& b, Id aggregate, std::span<const uint64_t> path) {
  std::vector<Operand> operands{aggregate};
  const Id type = followPath(b.m, b.m.typeOf(aggregate), path, operands);
  if (path.size() == 1) return b.extract(aggregate, operands[1].word);
  return b.emit(Op::CompositeExtract, type, operands);
}

Id insertValue(Builder& b, Id aggregate, Id part, std::span<const uint64_t> path) {
  std::vector<Operand> operands{part, aggregate};
  const Id type = b.m.typeOf(aggregate);
  expectType(b.m, part, followPath(b.m, type, path, operands));
  return b.emit(Op::CompositeInsert, type, operands);
}

}  // namespace spirula::from_llvm
