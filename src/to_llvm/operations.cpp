// The instructions that LLVM IR has too, or can say in a few of its own.
#include <llvm/IR/Intrinsics.h>

#include "opencl/builtins/ir_types.h"
#include "to_llvm/translator.h"

namespace spirula::to_llvm {
namespace {

using llvm::CmpInst;
using llvm::Instruction;
using llvm::Value;

// Operands and their helpers, for one instruction.
struct Operation {
  Translator& t;
  llvm::IRBuilder<>& b;
  const Inst& inst;

  Value* operator[](size_t index) const { return t.value(inst.id(index)); }
  llvm::Type* type() const { return t.type(inst.type); }
  Id typeOf(size_t index) const { return t.m.typeOf(inst.id(index)); }
  llvm::Type* pointee(size_t index) const {
    const Id type = pointeeOf(t.m, typeOf(index));
    return type ? t.type(type) : nullptr;
  }
  uint64_t sizeOf(llvm::Type* type) const {
    if (!type || !type->isSized())
      fail(inst.loc, "Op{} needs a type with a size", spec::nameOf(inst.op));
    return t.out.getDataLayout().getTypeAllocSize(type);
  }
  Value* splat(Value* scalar) const {
    const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type());
    return vector ? b.CreateVectorSplat(vector->getNumElements(), scalar) : scalar;
  }
  Value* pair(Value* first, Value* second) const {
    return b.CreateInsertValue(b.CreateInsertValue(llvm::PoisonValue::get(type()), first, 0),
                               second, 1);
  }
};

using Handler = Value* (*)(const Operation&);

// Arithmetic.

template <Instruction::BinaryOps kOpcode>
Value* binary(const Operation& o) {
  return o.b.CreateBinOp(kOpcode, o[0], o[1]);
}

template <Instruction::BinaryOps kOpcode>
Value* shift(const Operation& o) {
  return o.b.CreateBinOp(kOpcode, o[0], o.b.CreateZExtOrTrunc(o[1], o.type()));
}

template <CmpInst::Predicate kPredicate>
Value* compare(const Operation& o) {
  return o.b.CreateCmp(kPredicate, o[0], o[1]);
}

template <Instruction::CastOps kOpcode>
Value* cast(const Operation& o) {
  return o.b.CreateCast(kOpcode, o[0], o.type());
}

// The remainder with the sign of the divisor.
Value* modulo(const Operation& o) {
  auto& b = o.b;
  const bool isFloat = o.inst.op == Op::FMod;
  Value* zero = llvm::Constant::getNullValue(o.type());
  Value* remainder = isFloat ? b.CreateFRem(o[0], o[1]) : b.CreateSRem(o[0], o[1]);
  const CmpInst::Predicate less = isFloat ? CmpInst::FCMP_OLT : CmpInst::ICMP_SLT;
  Value* isNegative = b.CreateCmp(less, remainder, zero);
  Value* signsDiffer = b.CreateXor(isNegative, b.CreateCmp(less, o[1], zero));
  Value* isInexact = b.CreateCmp(isFloat ? CmpInst::FCMP_ONE : CmpInst::ICMP_NE, remainder, zero);
  Value* moved = isFloat ? b.CreateFAdd(remainder, o[1]) : b.CreateAdd(remainder, o[1]);
  return b.CreateSelect(b.CreateAnd(isInexact, signsDiffer), moved, remainder);
}

Value* withCarry(const Operation& o) {
  const bool adds = o.inst.op == Op::IAddCarry;
  Value* result = adds ? o.b.CreateAdd(o[0], o[1]) : o.b.CreateSub(o[0], o[1]);
  Value* carry = adds ? o.b.CreateICmpULT(result, o[0]) : o.b.CreateICmpULT(o[0], o[1]);
  return o.pair(result, o.b.CreateZExt(carry, result->getType()));
}

Value* multiplyExtended(const Operation& o) {
  auto& b = o.b;
  llvm::Type* narrow = o[0]->getType();
  llvm::Type* wide = narrow->getExtendedType();
  const bool isSigned = o.inst.op == Op::SMulExtended;
  Value* left = b.CreateIntCast(o[0], wide, isSigned);
  Value* product = b.CreateMul(left, b.CreateIntCast(o[1], wide, isSigned));
  Value* low = b.CreateTrunc(product, narrow);
  return o.pair(low, b.CreateTrunc(b.CreateLShr(product, narrow->getScalarSizeInBits()), narrow));
}

// A field may be empty or whole, and LLVM has no shift by the whole width.
Value* bitField(const Operation& o) {
  auto& b = o.b;
  const bool inserts = o.inst.op == Op::BitFieldInsert;
  const auto amount = [&](size_t index) {
    return o.splat(b.CreateZExtOrTrunc(o[index], o.type()->getScalarType()));
  };
  Value* offset = amount(inserts ? 2 : 1);
  Value* count = amount(inserts ? 3 : 2);
  Value* zero = llvm::Constant::getNullValue(o.type());
  Value* spare =
      b.CreateSub(llvm::ConstantInt::get(o.type(), o.type()->getScalarSizeInBits()), count);
  Value* result = nullptr;
  if (inserts) {
    Value* mask =
        b.CreateShl(b.CreateLShr(llvm::Constant::getAllOnesValue(o.type()), spare), offset);
    Value* changes = b.CreateXor(o[0], b.CreateShl(o[1], offset));
    result = b.CreateXor(o[0], b.CreateAnd(changes, mask));
  } else {
    Value* top = b.CreateShl(o[0], b.CreateSub(spare, offset));
    result =
        o.inst.op == Op::BitFieldSExtract ? b.CreateAShr(top, spare) : b.CreateLShr(top, spare);
  }
  return b.CreateSelect(b.CreateICmpEQ(count, zero), inserts ? o[0] : zero, result);
}

Value* bitcast(const Operation& o) {
  Value* value = o[0];
  llvm::Type* type = o.type();
  const llvm::DataLayout& layout = o.t.out.getDataLayout();
  if (value->getType()->isPtrOrPtrVectorTy()) {
    if (type->isPtrOrPtrVectorTy()) return o.b.CreatePointerBitCastOrAddrSpaceCast(value, type);
    value = o.b.CreatePtrToInt(value, layout.getIntPtrType(value->getType()));
  }
  llvm::Type* bits = type->isPtrOrPtrVectorTy() ? layout.getIntPtrType(type) : type;
  if (value->getType() != bits && !llvm::CastInst::isBitCastable(value->getType(), bits)) {
    fail(o.inst.loc, "a bitcast to {} changes the number of bits",
         describeType(o.t.m, o.inst.type));
  }
  return o.b.CreateBitOrPointerCast(o.b.CreateBitCast(value, bits), type);
}

Value* convertFloat(const Operation& o) {
  Value* value = o[0];
  // Between half and bfloat, neither is wider.
  if (value->getType()->getScalarSizeInBits() == o.type()->getScalarSizeInBits()) {
    value = o.b.CreateFPCast(value, o.type()->getWithNewType(o.b.getFloatTy()));
  }
  return o.b.CreateFPCast(value, o.type());
}

// Composites.

Value* extractPart(llvm::IRBuilder<>& b, Value* composite, unsigned index) {
  return composite->getType()->isVectorTy() ? b.CreateExtractElement(composite, b.getInt32(index))
                                            : b.CreateExtractValue(composite, index);
}

Value* insertPart(llvm::IRBuilder<>& b, Value* composite, Value* part, unsigned index) {
  return composite->getType()->isVectorTy()
             ? b.CreateInsertElement(composite, part, b.getInt32(index))
             : b.CreateInsertValue(composite, part, index);
}

uint64_t partsIn(llvm::Type* type) {
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type))
    return vector->getNumElements();
  return type->isArrayTy()    ? type->getArrayNumElements()
         : type->isStructTy() ? type->getStructNumElements()
                              : 0;
}

// The verifier cannot check an index into an array whose length is a specialization constant.
unsigned checkedIndex(const Operation& o, const Value* composite, uint32_t index) {
  if (index >= partsIn(composite->getType())) fail(o.inst.loc, "index {} is out of bounds", index);
  return index;
}

Value* extract(const Operation& o) {
  Value* value = o[0];
  for (const Operand index : o.inst.operands(1)) {
    value = extractPart(o.b, value, checkedIndex(o, value, index.word));
  }
  return value;
}

Value* insertAlong(const Operation& o, Value* composite, std::span<const Operand> path) {
  if (path.empty()) return o[0];
  const unsigned index = checkedIndex(o, composite, path[0].word);
  Value* part =
      path.size() == 1 ? o[0] : insertAlong(o, extractPart(o.b, composite, index), path.subspan(1));
  return insertPart(o.b, composite, part, index);
}

Value* construct(const Operation& o) {
  Value* result = llvm::PoisonValue::get(o.type());
  unsigned next = 0;
  for (size_t index = 0; index < o.inst.size; ++index) {
    Value* part = o[index];
    const bool spreads = o.type()->isVectorTy() && part->getType()->isVectorTy();
    for (unsigned lane = 0; lane < (spreads ? partsIn(part->getType()) : 1); ++lane) {
      result = insertPart(o.b, result, spreads ? extractPart(o.b, part, lane) : part,
                          checkedIndex(o, result, next++));
    }
  }
  return result;
}

Value* replicate(const Operation& o) {
  if (o.type()->isVectorTy()) return o.splat(o[0]);
  Value* result = llvm::PoisonValue::get(o.type());
  for (unsigned index = 0; index < partsIn(o.type()); ++index)
    result = insertPart(o.b, result, o[0], index);
  return result;
}

// LLVM shuffles only vectors of one length.
Value* shuffle(const Operation& o) {
  const auto firstLanes = static_cast<int>(partsIn(o[0]->getType()));
  const int lanes = std::max(firstLanes, static_cast<int>(partsIn(o[1]->getType())));
  const auto widen = [&](Value* vector) {
    const auto present = static_cast<int>(partsIn(vector->getType()));
    if (present == lanes) return vector;
    llvm::SmallVector<int, 16> mask(lanes, llvm::PoisonMaskElem);
    for (int lane = 0; lane < present; ++lane) mask[lane] = lane;
    return o.b.CreateShuffleVector(vector, mask);
  };
  llvm::SmallVector<int, 16> mask;
  for (const Operand component : o.inst.operands(2)) {
    const auto lane = static_cast<int>(component.word);
    mask.push_back(lane < firstLanes ? lane : lane - firstLanes + lanes);
  }
  Value* first = widen(o[0]);
  return o.b.CreateShuffleVector(first, widen(o[1]), mask);
}

// The two types have the same layout, so memory converts, whatever their size.
Value* copyLogical(const Operation& o) {
  llvm::BasicBlock& entry = o.b.GetInsertBlock()->getParent()->getEntryBlock();
  Value* slot = llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(o.type());
  if (o.sizeOf(o[0]->getType()) != o.sizeOf(o.type())) {
    fail(o.inst.loc, "OpCopyLogical between a packed and an unpacked struct is not supported");
  }
  o.b.CreateStore(o[0], slot);
  return o.b.CreateLoad(o.type(), slot);
}

// Memory.

struct Access {
  llvm::MaybeAlign alignment;
  bool isVolatile = false;
  bool isNontemporal = false;
  size_t end = 0;  // The operand after this one's.
};

Access accessAt(const Inst& inst, size_t index) {
  if (index >= inst.size) return {.end = index};
  const auto mask = inst.as<MemoryAccess>(index);
  Access access{std::nullopt, hasBits(mask, MemoryAccess::Volatile),
                hasBits(mask, MemoryAccess::Nontemporal), index + 1};
  if (hasBits(mask, MemoryAccess::Aligned) && llvm::isPowerOf2_32(inst.word(index + 1))) {
    access.alignment = llvm::Align(inst.word(index + 1));
  }
  for (auto bits = static_cast<uint32_t>(mask); bits != 0; bits &= bits - 1) {
    access.end += spec::findEnumerant(OperandKind::MemoryAccess, bits & -bits)->parameters.size();
  }
  return access;
}

Value* loadOrStore(const Operation& o) {
  const bool loads = o.inst.op == Op::Load;
  const Access access = accessAt(o.inst, loads ? 1 : 2);
  llvm::Type* type = loads ? o.type() : o[1]->getType();
  if (!type->isSized()) fail(o.inst.loc, "a type without a size cannot be loaded or stored");
  Instruction* made = nullptr;
  if (loads) {
    made = o.b.CreateAlignedLoad(type, o[0], access.alignment, access.isVolatile);
  } else {
    made = o.b.CreateAlignedStore(o[1], o[0], access.alignment, access.isVolatile);
  }
  if (access.isNontemporal) {
    made->setMetadata(
        llvm::LLVMContext::MD_nontemporal,
        llvm::MDNode::get(o.t.context, llvm::ConstantAsMetadata::get(o.b.getInt32(1))));
  }
  return made;
}

Value* copyMemory(const Operation& o) {
  const bool isSized = o.inst.op == Op::CopyMemorySized;
  const Access target = accessAt(o.inst, isSized ? 3 : 2);
  const Access source = target.end < o.inst.size ? accessAt(o.inst, target.end) : target;
  Value* size = isSized
                    ? o[2]
                    : llvm::ConstantInt::get(o.b.getIntPtrTy(o.t.out.getDataLayout()),
                                             o.sizeOf(o.pointee(0) ? o.pointee(0) : o.pointee(1)));
  return o.b.CreateMemCpy(o[0], target.alignment, o[1], source.alignment, size,
                          target.isVolatile || source.isVolatile);
}

enum ChainTraits : uint8_t { kInBounds = 1, kHasElement = 2, kUntyped = 4 };

template <uint8_t kTraits>
Value* accessChain(const Operation& o) {
  constexpr size_t kBase = (kTraits & kUntyped) != 0 ? 1 : 0;
  if (o.inst.size == kBase + 1) return o[kBase];
  llvm::Type* source = kBase == 1 ? o.t.type(o.inst.id(0)) : o.pointee(0);
  // A pointer to void steps by bytes.
  if (source->isVoidTy()) source = o.b.getInt8Ty();
  if (!source->isSized()) fail(o.inst.loc, "an access chain needs a type with a size");
  size_t index = kBase + 1;
  llvm::SmallVector<Value*, 4> indices{(kTraits & kHasElement) != 0 ? o[index++] : o.b.getInt32(0)};
  for (llvm::Type* type = source; index < o.inst.size; ++index) {
    indices.push_back(type->isStructTy() ? o.b.getInt32(o.t.integer(o.inst.id(index))) : o[index]);
    type = llvm::GetElementPtrInst::getTypeAtIndex(type, indices.back());
    if (!type) fail(o.inst.loc, "LLVM IR has no pointer to a part of this type");
  }
  return o.b.CreateGEP(
      source, o[kBase], indices, "",
      (kTraits & kInBounds) != 0 ? llvm::GEPNoWrapFlags::inBounds() : llvm::GEPNoWrapFlags::none());
}

Value* pointerDifference(const Operation& o) {
  llvm::Type* address = o.t.out.getDataLayout().getIntPtrType(o[0]->getType());
  Value* left = o.b.CreatePtrToInt(o[0], address);
  Value* bytes = o.b.CreateSub(left, o.b.CreatePtrToInt(o[1], address));
  const uint64_t stride = o.pointee(0) ? o.sizeOf(o.pointee(0)) : 1;
  return o.b.CreateSExtOrTrunc(o.b.CreateSDiv(bytes, llvm::ConstantInt::get(address, stride)),
                               o.type());
}

// LLVM marks only whole local variables, and a marker may always be left out.
Value* lifetime(const Operation& o) {
  auto* variable = llvm::dyn_cast<llvm::AllocaInst>(o[0]->stripPointerCasts());
  const uint32_t size = o.inst.word(1);
  if (!variable || (size != 0 && size < o.sizeOf(variable->getAllocatedType()))) return nullptr;
  return o.inst.op == Op::LifetimeStart ? o.b.CreateLifetimeStart(variable)
                                        : o.b.CreateLifetimeEnd(variable);
}

Value* call(const Operation& o) {
  llvm::SmallVector<Value*, 8> arguments;
  for (size_t index = 1; index < o.inst.size; ++index) arguments.push_back(o[index]);
  auto* callee = llvm::dyn_cast<llvm::Function>(o[0]);
  llvm::FunctionType* type = callee ? callee->getFunctionType() : nullptr;
  if (!type || !type->isVarArg()) {
    // Two imports may share a name and differ in type, so the call has its own.
    llvm::SmallVector<llvm::Type*, 8> types;
    for (const Value* argument : arguments) types.push_back(argument->getType());
    if (!type || type->getReturnType() != o.type() || type->params() != llvm::ArrayRef(types)) {
      type = llvm::FunctionType::get(o.type(), types, false);
    }
  }
  llvm::CallInst* made = o.b.CreateCall(type, o[0], arguments);
  made->setCallingConv(callee ? callee->getCallingConv()
                              : llvm::CallingConv::ID{llvm::CallingConv::SPIR_FUNC});
  if (callee && callee->getFunctionType() == type) made->setAttributes(callee->getAttributes());
  return made;
}

template <llvm::Intrinsic::ID kIntrinsic>
Value* intrinsic(const Operation& o) {
  llvm::SmallVector<Value*, 3> arguments;
  for (size_t index = 0; index < o.inst.size; ++index) arguments.push_back(o[index]);
  Value* result = o.b.CreateIntrinsic(kIntrinsic, {arguments[0]->getType()}, arguments);
  return result->getType() == o.type() ? result : o.b.CreateZExtOrTrunc(result, o.type());
}

Value* nothing(const Operation& /*o*/) { return nullptr; }

Handler arithmeticHandler(Op op) {
  switch (op) {
  case Op::IAdd: return binary<Instruction::Add>;
  case Op::ISub: return binary<Instruction::Sub>;
  case Op::IMul: return binary<Instruction::Mul>;
  case Op::UDiv: return binary<Instruction::UDiv>;
  case Op::SDiv: return binary<Instruction::SDiv>;
  case Op::UMod: return binary<Instruction::URem>;
  case Op::SRem: return binary<Instruction::SRem>;
  case Op::FAdd: return binary<Instruction::FAdd>;
  case Op::FSub: return binary<Instruction::FSub>;
  case Op::FMul: return binary<Instruction::FMul>;
  case Op::FDiv: return binary<Instruction::FDiv>;
  case Op::FRem: return binary<Instruction::FRem>;
  case Op::SMod:
  case Op::FMod: return modulo;
  case Op::BitwiseAnd:
  case Op::LogicalAnd: return binary<Instruction::And>;
  case Op::BitwiseOr:
  case Op::LogicalOr: return binary<Instruction::Or>;
  case Op::BitwiseXor: return binary<Instruction::Xor>;
  case Op::ShiftLeftLogical: return shift<Instruction::Shl>;
  case Op::ShiftRightLogical: return shift<Instruction::LShr>;
  case Op::ShiftRightArithmetic: return shift<Instruction::AShr>;
  case Op::SNegate: return [](const Operation& o) { return o.b.CreateNeg(o[0]); };
  case Op::FNegate: return [](const Operation& o) { return o.b.CreateFNeg(o[0]); };
  case Op::Not:
  case Op::LogicalNot: return [](const Operation& o) { return o.b.CreateNot(o[0]); };
  case Op::VectorTimesScalar:
    return [](const Operation& o) { return o.b.CreateFMul(o[0], o.splat(o[1])); };
  case Op::IAddCarry:
  case Op::ISubBorrow: return withCarry;
  case Op::UMulExtended:
  case Op::SMulExtended: return multiplyExtended;
  case Op::BitFieldInsert:
  case Op::BitFieldSExtract:
  case Op::BitFieldUExtract: return bitField;
  case Op::BitCount: return intrinsic<llvm::Intrinsic::ctpop>;
  case Op::BitReverse: return intrinsic<llvm::Intrinsic::bitreverse>;
  case Op::FmaKHR: return intrinsic<llvm::Intrinsic::fma>;
  case Op::ArithmeticFenceEXT: return intrinsic<llvm::Intrinsic::arithmetic_fence>;
  default: return nullptr;
  }
}

Handler comparisonHandler(Op op) {
  switch (op) {
  case Op::IEqual:
  case Op::PtrEqual:
  case Op::LogicalEqual: return compare<CmpInst::ICMP_EQ>;
  case Op::INotEqual:
  case Op::PtrNotEqual:
  case Op::LogicalNotEqual: return compare<CmpInst::ICMP_NE>;
  case Op::UGreaterThan: return compare<CmpInst::ICMP_UGT>;
  case Op::SGreaterThan: return compare<CmpInst::ICMP_SGT>;
  case Op::UGreaterThanEqual: return compare<CmpInst::ICMP_UGE>;
  case Op::SGreaterThanEqual: return compare<CmpInst::ICMP_SGE>;
  case Op::ULessThan: return compare<CmpInst::ICMP_ULT>;
  case Op::SLessThan: return compare<CmpInst::ICMP_SLT>;
  case Op::ULessThanEqual: return compare<CmpInst::ICMP_ULE>;
  case Op::SLessThanEqual: return compare<CmpInst::ICMP_SLE>;
  case Op::FOrdEqual: return compare<CmpInst::FCMP_OEQ>;
  case Op::FUnordEqual: return compare<CmpInst::FCMP_UEQ>;
  case Op::LessOrGreater:
  case Op::FOrdNotEqual: return compare<CmpInst::FCMP_ONE>;
  case Op::FUnordNotEqual: return compare<CmpInst::FCMP_UNE>;
  case Op::FOrdLessThan: return compare<CmpInst::FCMP_OLT>;
  case Op::FUnordLessThan: return compare<CmpInst::FCMP_ULT>;
  case Op::FOrdGreaterThan: return compare<CmpInst::FCMP_OGT>;
  case Op::FUnordGreaterThan: return compare<CmpInst::FCMP_UGT>;
  case Op::FOrdLessThanEqual: return compare<CmpInst::FCMP_OLE>;
  case Op::FUnordLessThanEqual: return compare<CmpInst::FCMP_ULE>;
  case Op::FOrdGreaterThanEqual: return compare<CmpInst::FCMP_OGE>;
  case Op::FUnordGreaterThanEqual: return compare<CmpInst::FCMP_UGE>;
  case Op::Ordered: return compare<CmpInst::FCMP_ORD>;
  case Op::Unordered: return compare<CmpInst::FCMP_UNO>;
  default: return nullptr;
  }
}

Handler conversionHandler(Op op) {
  switch (op) {
  case Op::ConvertFToU: return cast<Instruction::FPToUI>;
  case Op::ConvertFToS: return cast<Instruction::FPToSI>;
  case Op::ConvertUToF: return cast<Instruction::UIToFP>;
  case Op::ConvertSToF: return cast<Instruction::SIToFP>;
  case Op::UConvert:
    return [](const Operation& o) { return o.b.CreateZExtOrTrunc(o[0], o.type()); };
  case Op::SConvert:
    return [](const Operation& o) { return o.b.CreateSExtOrTrunc(o[0], o.type()); };
  case Op::FConvert: return convertFloat;
  default: return nullptr;
  }
}

Handler compositeHandler(Op op) {
  switch (op) {
  case Op::CompositeExtract: return extract;
  case Op::CompositeInsert:
    return [](const Operation& o) { return insertAlong(o, o[1], o.inst.operands(2)); };
  case Op::CompositeConstruct: return construct;
  case Op::CompositeConstructReplicateEXT: return replicate;
  case Op::VectorShuffle: return shuffle;
  case Op::VectorExtractDynamic:
    return [](const Operation& o) { return o.b.CreateExtractElement(o[0], o[1]); };
  case Op::VectorInsertDynamic:
    return [](const Operation& o) { return o.b.CreateInsertElement(o[0], o[1], o[2]); };
  default: return nullptr;
  }
}

// These take values of any type.
Handler generalHandler(Op op) {
  switch (op) {
  case Op::Load:
  case Op::Store: return loadOrStore;
  case Op::CopyMemory:
  case Op::CopyMemorySized: return copyMemory;
  case Op::AccessChain: return accessChain<0>;
  case Op::InBoundsAccessChain: return accessChain<kInBounds>;
  case Op::PtrAccessChain: return accessChain<kHasElement>;
  case Op::InBoundsPtrAccessChain: return accessChain<kInBounds | kHasElement>;
  case Op::UntypedAccessChainKHR: return accessChain<kUntyped>;
  case Op::UntypedInBoundsAccessChainKHR: return accessChain<kUntyped | kInBounds>;
  case Op::UntypedPtrAccessChainKHR: return accessChain<kUntyped | kHasElement>;
  case Op::UntypedInBoundsPtrAccessChainKHR: return accessChain<kUntyped | kInBounds | kHasElement>;
  case Op::PtrDiff: return pointerDifference;
  case Op::ConvertPtrToU: return cast<Instruction::PtrToInt>;
  case Op::ConvertUToPtr: return cast<Instruction::IntToPtr>;
  case Op::Bitcast:
  case Op::PtrCastToGeneric:
  case Op::GenericCastToPtr:
  case Op::PtrCastToCrossWorkgroupALTERA:
  case Op::CrossWorkgroupCastToPtrALTERA: return bitcast;
  case Op::LifetimeStart:
  case Op::LifetimeStop: return lifetime;
  case Op::SizeOf:
    return [](const Operation& o) -> Value* {
      return llvm::ConstantInt::get(o.type(), o.sizeOf(o.pointee(0)));
    };
  case Op::VariableLengthArrayINTEL:
    return [](const Operation& o) -> Value* {
      return o.b.CreateAlloca(o.t.type(pointeeOf(o.t.m, o.inst.type)), o[0]);
    };
  case Op::SaveMemoryINTEL:
    return [](const Operation& o) -> Value* { return o.b.CreateStackSave(); };
  case Op::RestoreMemoryINTEL:
    return [](const Operation& o) -> Value* { return o.b.CreateStackRestore(o[0]); };
  case Op::FunctionCall:
  case Op::FunctionPointerCallINTEL: return call;
  case Op::Select: return [](const Operation& o) { return o.b.CreateSelect(o[0], o[1], o[2]); };
  case Op::CopyObject: return [](const Operation& o) { return o[0]; };
  case Op::CopyLogical: return copyLogical;
  case Op::Undef:
    return [](const Operation& o) -> Value* { return llvm::UndefValue::get(o.type()); };
  case Op::AssumeTrueKHR:
    return [](const Operation& o) -> Value* { return o.b.CreateAssumption(o[0]); };
  case Op::ExpectKHR: return intrinsic<llvm::Intrinsic::expect>;
  case Op::Nop:
  case Op::Line:
  case Op::NoLine:
  case Op::LoopControlINTEL: return nothing;
  default: return nullptr;
  }
}

Handler numericHandler(Op op) {
  for (const auto find :
       {arithmeticHandler, comparisonHandler, conversionHandler, compositeHandler}) {
    if (const Handler handler = find(op)) return handler;
  }
  return nullptr;
}

bool isExtended(Op op) { return op == Op::ExtInst || op == Op::ExtInstWithForwardRefsKHR; }

// Debug information and the like, which a consumer may drop.
bool isNonSemantic(const Module& m, const Inst& extInst) {
  const std::string_view set = m[extInst.id(0)].string(0);
  return set.starts_with("NonSemantic.") || set.find("DebugInfo") != std::string_view::npos ||
         set == "SPIRV.debug";
}

// One that LLVM knows only as a handle or as bits.
bool isForeignNumber(const Module& m, Id type) {
  const Inst& scalar = m[scalarOf(m, type)];
  return opencl::isHandleOp(scalar.op) ||
         (scalar.op == Op::TypeFloat && scalar.size > 1 && !isBFloat16(m, type));
}

}  // namespace

bool hasLlvmForm(const Module& m, const Inst& inst) {
  if (isExtended(inst.op)) return m[inst.id(0)].string(0) != spec::of(ExtSet::OpenClStd).importName;
  if (inst.op == Op::AccessChain && inst.size > 1) {
    // A matrix has components, but its type in LLVM IR has none.
    return !opencl::isHandle(m, pointeeOf(m, m.typeOf(inst.id(0))));
  }
  if (generalHandler(inst.op) || inst.op == Op::Phi || isVariableOp(inst.op) ||
      isTerminator(inst.op))
    return true;
  if (!numericHandler(inst.op)) return false;
  const Id first = inst.size == 0 ? inst.type : m.typeOf(inst.id(0));
  if (compositeHandler(inst.op)) {
    const bool extracts = inst.op == Op::CompositeExtract || inst.op == Op::VectorExtractDynamic;
    return !opencl::isHandle(m, extracts ? first : inst.type);
  }
  if (!conversionHandler(inst.op)) return !isForeignNumber(m, first);
  return !isForeignNumber(m, first) && !isForeignNumber(m, inst.type) &&
         opencl::isPlainConversion(m, inst);
}

llvm::Value* translateOperation(Translator& t, const Inst& inst) {
  if (isExtended(inst.op)) {
    if (isNonSemantic(t.m, inst)) return nullptr;
    fail(inst.loc, "the instruction set '{}' has no form in LLVM IR", t.m[inst.id(0)].string(0));
  }
  const Handler general = generalHandler(inst.op);
  return (general ? general : numericHandler(inst.op))({t, t.builder, inst});
}

}  // namespace spirula::to_llvm
