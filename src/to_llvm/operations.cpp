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

  Value* operator[](Id id) const { return t.value(id); }
  Value* operand() const { return t.value(view::Unary{inst}.value); }
  Value* left() const { return t.value(view::Binary{inst}.left); }
  Value* right() const { return t.value(view::Binary{inst}.right); }
  llvm::Type* type() const { return t.type(inst.type); }
  llvm::Type* pointee(Id pointer) const {
    const Id type = pointeeOf(t.m, t.m.typeOf(pointer));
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

// Views, as in ir/views.h. `insert` is none for an extraction.
struct BitField {
  view::Of<Op::BitFieldInsert, Op::BitFieldSExtract, Op::BitFieldUExtract> inst;
  Id base = inst.id(0), insert = inst->op == Op::BitFieldInsert ? inst.id(1) : Id{};
  Id offset = inst.id(inst->size - 2), count = inst.id(inst->size - 1);
};
struct Lifetime {
  view::Of<Op::LifetimeStart, Op::LifetimeStop> inst;
  uint32_t size = inst->word(1);
};
// Direct, or through a pointer.
struct AnyCall {
  view::Of<Op::FunctionCall, Op::FunctionPointerCallINTEL> inst;
  Id callee = inst.id(0);
  Operands arguments = inst.rest(1);
};

using Handler = Value* (*)(const Operation&);

// Arithmetic.

template <Instruction::BinaryOps kOpcode>
Value* binary(const Operation& o) {
  return o.b.CreateBinOp(kOpcode, o.left(), o.right());
}

template <Instruction::BinaryOps kOpcode>
Value* shift(const Operation& o) {
  return o.b.CreateBinOp(kOpcode, o.left(), o.b.CreateZExtOrTrunc(o.right(), o.type()));
}

template <CmpInst::Predicate kPredicate>
Value* compare(const Operation& o) {
  return o.b.CreateCmp(kPredicate, o.left(), o.right());
}

template <Instruction::CastOps kOpcode>
Value* cast(const Operation& o) {
  return o.b.CreateCast(kOpcode, o.operand(), o.type());
}

// The remainder with the sign of the divisor.
Value* modulo(const Operation& o) {
  auto& b = o.b;
  const bool isFloat = o.inst.op == Op::FMod;
  Value* zero = llvm::Constant::getNullValue(o.type());
  Value* remainder =
      isFloat ? b.CreateFRem(o.left(), o.right()) : b.CreateSRem(o.left(), o.right());
  const CmpInst::Predicate less = isFloat ? CmpInst::FCMP_OLT : CmpInst::ICMP_SLT;
  Value* isNegative = b.CreateCmp(less, remainder, zero);
  Value* signsDiffer = b.CreateXor(isNegative, b.CreateCmp(less, o.right(), zero));
  Value* isInexact = b.CreateCmp(isFloat ? CmpInst::FCMP_ONE : CmpInst::ICMP_NE, remainder, zero);
  Value* moved = isFloat ? b.CreateFAdd(remainder, o.right()) : b.CreateAdd(remainder, o.right());
  return b.CreateSelect(b.CreateAnd(isInexact, signsDiffer), moved, remainder);
}

Value* withCarry(const Operation& o) {
  const bool adds = o.inst.op == Op::IAddCarry;
  Value* result = adds ? o.b.CreateAdd(o.left(), o.right()) : o.b.CreateSub(o.left(), o.right());
  Value* carry =
      adds ? o.b.CreateICmpULT(result, o.left()) : o.b.CreateICmpULT(o.left(), o.right());
  return o.pair(result, o.b.CreateZExt(carry, result->getType()));
}

Value* multiplyExtended(const Operation& o) {
  auto& b = o.b;
  llvm::Type* narrow = o.left()->getType();
  llvm::Type* wide = narrow->getExtendedType();
  const bool isSigned = o.inst.op == Op::SMulExtended;
  Value* left = b.CreateIntCast(o.left(), wide, isSigned);
  Value* product = b.CreateMul(left, b.CreateIntCast(o.right(), wide, isSigned));
  Value* low = b.CreateTrunc(product, narrow);
  return o.pair(low, b.CreateTrunc(b.CreateLShr(product, narrow->getScalarSizeInBits()), narrow));
}

// A field may be empty or whole, and LLVM has no shift by the whole width.
Value* bitField(const Operation& o) {
  auto& b = o.b;
  const BitField field{o.inst};
  Value* base = o[field.base];
  const auto amount = [&](Id scalar) {
    return o.splat(b.CreateZExtOrTrunc(o[scalar], o.type()->getScalarType()));
  };
  Value* offset = amount(field.offset);
  Value* count = amount(field.count);
  Value* zero = llvm::Constant::getNullValue(o.type());
  Value* spare =
      b.CreateSub(llvm::ConstantInt::get(o.type(), o.type()->getScalarSizeInBits()), count);
  Value* result = nullptr;
  if (field.insert) {
    Value* mask =
        b.CreateShl(b.CreateLShr(llvm::Constant::getAllOnesValue(o.type()), spare), offset);
    Value* changes = b.CreateXor(base, b.CreateShl(o[field.insert], offset));
    result = b.CreateXor(base, b.CreateAnd(changes, mask));
  } else {
    Value* top = b.CreateShl(base, b.CreateSub(spare, offset));
    result =
        o.inst.op == Op::BitFieldSExtract ? b.CreateAShr(top, spare) : b.CreateLShr(top, spare);
  }
  return b.CreateSelect(b.CreateICmpEQ(count, zero), field.insert ? base : zero, result);
}

Value* bitcast(const Operation& o) {
  Value* value = o.operand();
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
  Value* value = o.operand();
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
  Value* value = o.operand();
  for (const Operand index : view::CompositeExtract{o.inst}.indices) {
    value = extractPart(o.b, value, checkedIndex(o, value, index.word));
  }
  return value;
}

Value* insertAlong(const Operation& o, Value* composite, std::span<const Operand> path) {
  Value* inserted = o[view::CompositeInsert{o.inst}.part];
  if (path.empty()) return inserted;
  const unsigned index = checkedIndex(o, composite, path[0].word);
  Value* part = path.size() == 1
                    ? inserted
                    : insertAlong(o, extractPart(o.b, composite, index), path.subspan(1));
  return insertPart(o.b, composite, part, index);
}

Value* construct(const Operation& o) {
  Value* result = llvm::PoisonValue::get(o.type());
  unsigned next = 0;
  for (const Operand each : o.inst.operands()) {
    Value* part = o[each.id()];
    const bool spreads = o.type()->isVectorTy() && part->getType()->isVectorTy();
    for (unsigned lane = 0; lane < (spreads ? partsIn(part->getType()) : 1); ++lane) {
      result = insertPart(o.b, result, spreads ? extractPart(o.b, part, lane) : part,
                          checkedIndex(o, result, next++));
    }
  }
  return result;
}

Value* replicate(const Operation& o) {
  if (o.type()->isVectorTy()) return o.splat(o.operand());
  Value* result = llvm::PoisonValue::get(o.type());
  for (unsigned index = 0; index < partsIn(o.type()); ++index)
    result = insertPart(o.b, result, o.operand(), index);
  return result;
}

// LLVM shuffles only vectors of one length.
Value* shuffle(const Operation& o) {
  const auto firstLanes = static_cast<int>(partsIn(o.left()->getType()));
  const int lanes = std::max(firstLanes, static_cast<int>(partsIn(o.right()->getType())));
  const auto widen = [&](Value* vector) {
    const auto present = static_cast<int>(partsIn(vector->getType()));
    if (present == lanes) return vector;
    llvm::SmallVector<int, 16> mask(lanes, llvm::PoisonMaskElem);
    for (int lane = 0; lane < present; ++lane) mask[lane] = lane;
    return o.b.CreateShuffleVector(vector, mask);
  };
  llvm::SmallVector<int, 16> mask;
  for (const Operand component : view::VectorShuffle{o.inst}.lanes) {
    const auto lane = static_cast<int>(component.word);
    mask.push_back(lane < firstLanes ? lane : lane - firstLanes + lanes);
  }
  Value* first = widen(o.left());
  return o.b.CreateShuffleVector(first, widen(o.right()), mask);
}

// The two types have the same layout, so memory converts, whatever their size.
Value* copyLogical(const Operation& o) {
  llvm::BasicBlock& entry = o.b.GetInsertBlock()->getParent()->getEntryBlock();
  Value* slot = llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(o.type());
  if (o.sizeOf(o.operand()->getType()) != o.sizeOf(o.type())) {
    fail(o.inst.loc, "OpCopyLogical between a packed and an unpacked struct is not supported");
  }
  o.b.CreateStore(o.operand(), slot);
  return o.b.CreateLoad(o.type(), slot);
}

// Memory.

struct Access {
  llvm::MaybeAlign alignment;
  bool isVolatile = false;
  bool isNontemporal = false;
  Operands rest{};  // What follows this one's operands.
};

Access firstAccess(Operands operands) {
  if (operands.empty()) return {};
  const MemoryAccess mask{operands.front().word};
  Operands rest = operands.subspan(1);
  llvm::MaybeAlign alignment;
  if (hasBits(mask, MemoryAccess::Aligned) && llvm::isPowerOf2_32(rest.front().word)) {
    alignment = llvm::Align(rest.front().word);
  }
  for (auto bits = static_cast<uint32_t>(mask); bits != 0; bits &= bits - 1) {
    rest = rest.subspan(
        spec::findEnumerant(OperandKind::MemoryAccess, bits & -bits)->parameters.size());
  }
  return {alignment, hasBits(mask, MemoryAccess::Volatile),
          hasBits(mask, MemoryAccess::Nontemporal), rest};
}

Value* loadOrStore(const Operation& o) {
  const bool loads = o.inst.op == Op::Load;
  const Access access = firstAccess(loads ? view::Load{o.inst}.access : view::Store{o.inst}.access);
  Value* stored = loads ? nullptr : o[view::Store{o.inst}.value];
  Value* pointer = o[view::Access{o.inst}.pointer];
  llvm::Type* type = loads ? o.type() : stored->getType();
  if (!type->isSized()) fail(o.inst.loc, "a type without a size cannot be loaded or stored");
  Instruction* made = nullptr;
  if (loads) {
    made = o.b.CreateAlignedLoad(type, pointer, access.alignment, access.isVolatile);
  } else {
    made = o.b.CreateAlignedStore(stored, pointer, access.alignment, access.isVolatile);
  }
  if (access.isNontemporal) {
    made->setMetadata(
        llvm::LLVMContext::MD_nontemporal,
        llvm::MDNode::get(o.t.context, llvm::ConstantAsMetadata::get(o.b.getInt32(1))));
  }
  return made;
}

Value* copyMemory(const Operation& o) {
  const view::MemoryCopy copy{o.inst};
  const Access target = firstAccess(copy.access);
  const Access source = target.rest.empty() ? target : firstAccess(target.rest);
  llvm::Type* type = o.pointee(copy.target) ? o.pointee(copy.target) : o.pointee(copy.source);
  Value* size =
      copy.size ? o[copy.size]
                : llvm::ConstantInt::get(o.b.getIntPtrTy(o.t.out.getDataLayout()), o.sizeOf(type));
  return o.b.CreateMemCpy(o[copy.target], target.alignment, o[copy.source], source.alignment, size,
                          target.isVolatile || source.isVolatile);
}

enum ChainTraits : uint8_t { kInBounds = 1, kHasElement = 2 };

template <uint8_t kTraits>
Value* accessChain(const Operation& o) {
  const view::AnyAccessChain chain{o.inst};
  if (chain.indices.empty()) return o[chain.base];
  llvm::Type* source = chain.isUntyped ? o.t.type(chain.baseType) : o.pointee(chain.base);
  // A pointer to void steps by bytes.
  if (source->isVoidTy()) source = o.b.getInt8Ty();
  if (!source->isSized()) fail(o.inst.loc, "an access chain needs a type with a size");
  size_t next = 0;
  llvm::SmallVector<Value*, 4> indices{(kTraits & kHasElement) != 0 ? o[chain.indices[next++].id()]
                                                                    : o.b.getInt32(0)};
  for (llvm::Type* type = source; next < chain.indices.size(); ++next) {
    const Id index = chain.indices[next].id();
    indices.push_back(type->isStructTy() ? o.b.getInt32(o.t.integer(index)) : o[index]);
    type = llvm::GetElementPtrInst::getTypeAtIndex(type, indices.back());
    if (!type) fail(o.inst.loc, "LLVM IR has no pointer to a part of this type");
  }
  return o.b.CreateGEP(
      source, o[chain.base], indices, "",
      (kTraits & kInBounds) != 0 ? llvm::GEPNoWrapFlags::inBounds() : llvm::GEPNoWrapFlags::none());
}

Value* pointerDifference(const Operation& o) {
  llvm::Type* address = o.t.out.getDataLayout().getIntPtrType(o.left()->getType());
  Value* left = o.b.CreatePtrToInt(o.left(), address);
  Value* bytes = o.b.CreateSub(left, o.b.CreatePtrToInt(o.right(), address));
  llvm::Type* pointee = o.pointee(view::Binary{o.inst}.left);
  const uint64_t stride = pointee ? o.sizeOf(pointee) : 1;
  return o.b.CreateSExtOrTrunc(o.b.CreateSDiv(bytes, llvm::ConstantInt::get(address, stride)),
                               o.type());
}

// LLVM marks only whole local variables, and a marker may always be left out.
Value* lifetime(const Operation& o) {
  auto* variable = llvm::dyn_cast<llvm::AllocaInst>(o.operand()->stripPointerCasts());
  const uint32_t size = Lifetime{o.inst}.size;
  if (!variable || (size != 0 && size < o.sizeOf(variable->getAllocatedType()))) return nullptr;
  return o.inst.op == Op::LifetimeStart ? o.b.CreateLifetimeStart(variable)
                                        : o.b.CreateLifetimeEnd(variable);
}

Value* call(const Operation& o) {
  llvm::SmallVector<Value*, 8> arguments;
  const AnyCall given{o.inst};
  for (const Operand argument : given.arguments) arguments.push_back(o[argument.id()]);
  auto* callee = llvm::dyn_cast<llvm::Function>(o[given.callee]);
  llvm::FunctionType* type = callee ? callee->getFunctionType() : nullptr;
  if (!type || !type->isVarArg()) {
    // Two imports may share a name and differ in type, so the call has its own.
    llvm::SmallVector<llvm::Type*, 8> types;
    for (const Value* argument : arguments) types.push_back(argument->getType());
    if (!type || type->getReturnType() != o.type() || type->params() != llvm::ArrayRef(types)) {
      type = llvm::FunctionType::get(o.type(), types, false);
    }
  }
  llvm::CallInst* made = o.b.CreateCall(type, o[given.callee], arguments);
  made->setCallingConv(callee ? callee->getCallingConv()
                              : llvm::CallingConv::ID{llvm::CallingConv::SPIR_FUNC});
  if (callee && callee->getFunctionType() == type) made->setAttributes(callee->getAttributes());
  return made;
}

template <llvm::Intrinsic::ID kIntrinsic>
Value* intrinsic(const Operation& o) {
  llvm::SmallVector<Value*, 3> arguments;
  for (const Operand argument : o.inst.operands()) arguments.push_back(o[argument.id()]);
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
  case Op::SNegate: return [](const Operation& o) { return o.b.CreateNeg(o.operand()); };
  case Op::FNegate: return [](const Operation& o) { return o.b.CreateFNeg(o.operand()); };
  case Op::Not:
  case Op::LogicalNot: return [](const Operation& o) { return o.b.CreateNot(o.operand()); };
  case Op::VectorTimesScalar:
    return [](const Operation& o) { return o.b.CreateFMul(o.left(), o.splat(o.right())); };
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
    return [](const Operation& o) { return o.b.CreateZExtOrTrunc(o.operand(), o.type()); };
  case Op::SConvert:
    return [](const Operation& o) { return o.b.CreateSExtOrTrunc(o.operand(), o.type()); };
  case Op::FConvert: return convertFloat;
  default: return nullptr;
  }
}

Handler compositeHandler(Op op) {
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
  case Op::VectorExtractDynamic:
    return [](const Operation& o) {
      const view::VectorExtractDynamic lane{o.inst};
      return o.b.CreateExtractElement(o[lane.vector], o[lane.index]);
    };
  case Op::VectorInsertDynamic:
    return [](const Operation& o) {
      const view::VectorInsertDynamic insert{o.inst};
      return o.b.CreateInsertElement(o[insert.vector], o[insert.part], o[insert.index]);
    };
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
  case Op::UntypedAccessChainKHR: return accessChain<0>;
  case Op::UntypedInBoundsAccessChainKHR: return accessChain<kInBounds>;
  case Op::UntypedPtrAccessChainKHR: return accessChain<kHasElement>;
  case Op::UntypedInBoundsPtrAccessChainKHR: return accessChain<kInBounds | kHasElement>;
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
      return llvm::ConstantInt::get(o.type(), o.sizeOf(o.pointee(view::Access{o.inst}.pointer)));
    };
  case Op::VariableLengthArrayINTEL:
    return [](const Operation& o) -> Value* {
      return o.b.CreateAlloca(o.t.type(pointeeOf(o.t.m, o.inst.type)), o.operand());
    };
  case Op::SaveMemoryINTEL:
    return [](const Operation& o) -> Value* { return o.b.CreateStackSave(); };
  case Op::RestoreMemoryINTEL:
    return [](const Operation& o) -> Value* { return o.b.CreateStackRestore(o.operand()); };
  case Op::FunctionCall:
  case Op::FunctionPointerCallINTEL: return call;
  case Op::Select:
    return [](const Operation& o) {
      const view::Select select{o.inst};
      return o.b.CreateSelect(o[select.condition], o[select.ifTrue], o[select.ifFalse]);
    };
  case Op::CopyObject: return [](const Operation& o) { return o.operand(); };
  case Op::CopyLogical: return copyLogical;
  case Op::Undef:
    return [](const Operation& o) -> Value* { return llvm::UndefValue::get(o.type()); };
  case Op::AssumeTrueKHR:
    return [](const Operation& o) -> Value* { return o.b.CreateAssumption(o.operand()); };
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
  if (isExtended(inst.op)) return setOf(m, inst) != spec::of(ExtSet::OpenClStd).importName;
  if (inst.op == Op::AccessChain && inst.size > 1) {
    // A matrix has components, but its type in LLVM IR has none.
    return !opencl::isHandle(m, pointeeOf(m, m.typeOf(view::AccessChain{inst}.base)));
  }
  if (generalHandler(inst.op) || inst.op == Op::Phi || isVariableOp(inst.op) ||
      isTerminator(inst.op))
    return true;
  if (!numericHandler(inst.op)) return false;
  const Id first = inst.size == 0 ? inst.type : m.typeOf(view::Unary{inst}.value);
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
    if (view::isNonSemantic(t.m, inst)) return nullptr;
    fail(inst.loc, "the instruction set '{}' has no form in LLVM IR", setOf(t.m, inst));
  }
  const Handler general = generalHandler(inst.op);
  return (general ? general : numericHandler(inst.op))({t, t.builder, inst});
}

}  // namespace spirula::to_llvm
