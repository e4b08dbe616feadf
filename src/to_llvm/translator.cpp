// Types and constants.
#include "to_llvm/translator.h"

#include "ir/operand_walk.h"
#include "opencl/builtins/ir_types.h"
#include "support/limits.h"

namespace spirula::to_llvm {
namespace {

// As clang has them.
constexpr std::string_view kCommonLayout =
    "i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1";
constexpr unsigned kInputAddressSpace = 7;

// Where a handle that is a plain pointer points; none for one that OpenCL C does not have.
std::optional<opencl::AddressSpace> spaceOfHandle(Op op) {
  if (op == Op::TypeImage || op == Op::TypePipe) return opencl::AddressSpace::Global;
  if (op == Op::TypeSampler) return opencl::AddressSpace::Constant;
  for (const opencl::PrimitiveInfo& info : opencl::allPrimitives()) {
    if (info.handle == op) return opencl::AddressSpace::Private;
  }
  return std::nullopt;
}

llvm::APInt bitsOf(const Inst& constant, unsigned width) {
  llvm::SmallVector<uint64_t, 2> words((constant.size + 1) / 2);
  for (uint32_t index = 0; index < constant.size; ++index) {
    words[index / 2] |= uint64_t{constant.word(index)} << (index % 2 * 32);
  }
  return {width, words};
}

}  // namespace

unsigned addressSpaceOf(StorageClass storage) {
  if (storage == StorageClass::Input) return kInputAddressSpace;
  return static_cast<unsigned>(opencl::addressSpaceOf(storage));
}

Translator::Translator(const Module& source, const LlvmOptions& llvmOptions)
    : m(source),
      options(llvmOptions),
      out("", context),
      builder(context),
      types_(source.bound()),
      values_(source.bound()) {
  const bool isWide = m.addressingModel == AddressingModel::Physical64;
  out.setTargetTriple(llvm::Triple(isWide ? "spir64-unknown-unknown" : "spir-unknown-unknown"));
  out.setDataLayout(fmt::format("e-{}{}", isWide ? "" : "p:32:32-", kCommonLayout));
}

llvm::Type* Translator::type(Id id) {
  if (llvm::Type* known = types_.get(id)) return known;
  llvm::Type* made = makeType(id);
  return types_[id] = made;
}

llvm::Type* Translator::makeType(Id id) {
  const Inst& inst = m[id];
  switch (inst.op) {
  case Op::TypeVoid: return builder.getVoidTy();
  case Op::TypeBool: return builder.getInt1Ty();
  case Op::TypeInt:
    if (bitWidth(m, id) > llvm::IntegerType::MAX_INT_BITS) break;
    return builder.getIntNTy(bitWidth(m, id));
  case Op::TypeFloat: {
    const view::FloatType number{inst};
    if (isBFloat16(m, id)) return builder.getBFloatTy();
    // LLVM has no 8-bit floats, so they travel as their bits.
    if (!number.isIeee) return builder.getIntNTy(number.width);
    return number.width == 16   ? builder.getHalfTy()
           : number.width == 32 ? builder.getFloatTy()
                                : builder.getDoubleTy();
  }
  case Op::TypeVector: return llvm::FixedVectorType::get(type(scalarOf(m, id)), laneCount(m, id));
  case Op::TypeMatrix:
    return llvm::ArrayType::get(type(partType(m, id)), view::MatrixType{inst}.columns);
  case Op::TypeArray:
  case Op::TypeRuntimeArray: {
    const uint64_t length = inst.op == Op::TypeArray ? integer(view::ArrayType{inst}.length) : 0;
    llvm::Type* array = llvm::ArrayType::get(type(partType(m, id)), length);
    checkLayout(id, array);
    return array;
  }
  case Op::TypeStruct: return makeStruct(id);
  case Op::TypeOpaque: return llvm::StructType::create(context, view::Text{inst}.text);
  case Op::TypePointer:
  case Op::TypeUntypedPointerKHR: return builder.getPtrTy(addressSpaceOf(storageOf(m, id)));
  case Op::TypeFunction: {
    const view::FunctionType signature{inst};
    llvm::SmallVector<llvm::Type*> parameters;
    for (const Operand parameter : signature.params) parameters.push_back(type(parameter.id()));
    return llvm::FunctionType::get(type(signature.result), parameters, false);
  }
  default:
    if (opencl::isHandleOp(inst.op)) return makeHandle(id);
  }
  fail(inst.loc, "LLVM IR has no type for this Op{}", spec::nameOf(inst.op));
}

llvm::Type* Translator::makeStruct(Id id) {
  llvm::SmallVector<llvm::Type*> members;
  for (const Operand member : m[id].operands()) members.push_back(type(member.id()));
  const std::string_view name = nameOf(m, id);
  llvm::StructType* made =
      llvm::StructType::create(context, members, name.empty() ? "struct.anon" : name,
                               hasDecoration(m, id, Decoration::CPacked));
  checkLayout(id, made);
  return made;
}

void Translator::checkLayout(Id id, llvm::Type* made) {
  if (!m[id].annotations || !made->isSized()) return;
  const llvm::DataLayout& layout = out.getDataLayout();
  bool agrees = true;
  if (auto* structure = llvm::dyn_cast<llvm::StructType>(made)) {
    unsigned member = 0;
    for (const Inst* offset : memberDecorations(m, id, Decoration::Offset)) {
      agrees &= !offset || view::AnyDecorate{*offset}.value() ==
                               layout.getStructLayout(structure)->getElementOffset(member);
      ++member;
    }
  } else if (const auto stride = decorationValue(m, id, Decoration::ArrayStride)) {
    agrees = *stride == layout.getTypeAllocSize(made->getArrayElementType());
  }
  if (!agrees) {
    fail(m[id].loc, "{} has offsets or a stride other than OpenCL C's, which LLVM IR cannot say",
         describeType(m, id));
  }
}

llvm::Type* Translator::makeHandle(Id id) {
  const Op op = m.opOf(id);
  if (const auto space = options.handlesArePointers ? spaceOfHandle(op) : std::nullopt) {
    return builder.getPtrTy(static_cast<unsigned>(*space));
  }
  const bool wrapsImage = op == Op::TypeSampledImage || op == Op::TypeVmeImageINTEL;
  const Inst& shape = m[wrapsImage ? view::WrappedImageType{m[id]}.image : id];
  llvm::SmallVector<llvm::Type*, 1> types;
  llvm::SmallVector<unsigned> integers;
  walkOperands(m, shape.op, shape.operands(), [&](const DecodedOperand& operand) {
    const Id word = shape.id(operand.index);
    if (operand.isId() && isTypeOp(m.opOf(word))) {
      types.push_back(type(word));
    } else {
      integers.push_back(operand.isId() ? integer(word) : word.raw);
    }
  });
  // An image's access is optional in SPIR-V only.
  if (shape.op == Op::TypeImage) integers.resize(spec::of(shape.op).operands.size() - 1);
  const std::string_view name = spec::nameOf(op).substr(std::string_view("Type").size());
  return llvm::TargetExtType::get(context, fmt::format("spirv.{}", name), types, integers);
}

llvm::Value* Translator::makeValue(Id id) {
  const Inst& inst = m[id];
  if (isVariableOp(inst.op) && hasDecoration(m, id, Decoration::BuiltIn)) {
    fail(inst.loc, "a built-in variable's address is used for more than reading it");
  }
  // Only an unreachable block can use an instruction that has not been translated yet.
  if (!isConstantOp(inst.op) && inst.op != Op::Undef &&
      inst.op != Op::ConstantFunctionPointerINTEL) {
    if (!inst.type || inst.op == Op::ExtInst || inst.op == Op::AsmINTEL) {
      fail(inst.loc, "Op{} has no value in LLVM IR", spec::nameOf(inst.op));
    }
    return llvm::PoisonValue::get(type(inst.type));
  }
  llvm::Constant* made = makeConstant(inst);
  return values_[id] = made;
}

llvm::Constant* Translator::constant(Id id) {
  auto* result = llvm::dyn_cast<llvm::Constant>(value(id));
  if (!result) fail(m[id].loc, "LLVM IR needs a constant here");
  return result;
}

uint64_t Translator::integer(Id id) {
  const auto* result = llvm::dyn_cast<llvm::ConstantInt>(value(id));
  if (!result) fail(m[id].loc, "this constant must come to a known integer");
  return result->getLimitedValue();
}

std::optional<uint64_t> Translator::decorationOf(Id target, Decoration literal, Decoration byId) {
  if (!m[target].annotations) return std::nullopt;
  if (const Inst* found = findDecoration(m, target, byId))
    return integer(view::Decorate{*found}.parameters.front().id());
  return decorationValue(m, target, literal);
}

llvm::MaybeAlign Translator::alignmentOf(Id target) {
  const uint64_t bytes =
      decorationOf(target, Decoration::Alignment, Decoration::AlignmentId).value_or(0);
  const bool isUsable = llvm::isPowerOf2_64(bytes) && bytes <= llvm::Value::MaximumAlignment;
  return isUsable ? llvm::MaybeAlign(bytes) : std::nullopt;
}

llvm::Constant* Translator::makeConstant(const Inst& inst) {
  llvm::Type* result = type(inst.type);
  switch (inst.op) {
  case Op::Undef: return llvm::UndefValue::get(result);
  case Op::ConstantTrue:
  case Op::SpecConstantTrue: return builder.getTrue();
  case Op::ConstantFalse:
  case Op::SpecConstantFalse: return builder.getFalse();
  case Op::Constant:
  case Op::SpecConstant: {
    const llvm::APInt bits = bitsOf(inst, result->getPrimitiveSizeInBits());
    if (result->isIntegerTy()) return llvm::ConstantInt::get(context, bits);
    return llvm::ConstantFP::get(context, llvm::APFloat(result->getFltSemantics(), bits));
  }
  case Op::ConstantNull: {
    const auto* handle = llvm::dyn_cast<llvm::TargetExtType>(result);
    const bool hasZero = !handle || handle->hasProperty(llvm::TargetExtType::HasZeroInit);
    return hasZero ? llvm::Constant::getNullValue(result) : llvm::PoisonValue::get(result);
  }
  case Op::ConstantComposite:
  case Op::SpecConstantComposite:
  case Op::ConstantCompositeReplicateEXT:
  case Op::SpecConstantCompositeReplicateEXT: return makeComposite(inst);
  case Op::SpecConstantOp: return evaluate(inst);
  case Op::ConstantFunctionPointerINTEL:
    return llvm::ConstantExpr::getPointerBitCastOrAddrSpaceCast(constant(view::Unary{inst}.value),
                                                                result);
  default: fail(inst.loc, "LLVM IR has no constant for Op{} here", spec::nameOf(inst.op));
  }
}

llvm::Constant* Translator::makeComposite(const Inst& inst) {
  llvm::Type* result = type(inst.type);
  llvm::SmallVector<llvm::Constant*, 16> parts;
  for (const Operand part : inst.operands()) parts.push_back(constant(part.id()));
  const uint64_t count =
      result->isArrayTy() ? result->getArrayNumElements() : partCount(m, inst.type).value_or(0);
  const bool replicates = inst.op != Op::ConstantComposite && inst.op != Op::SpecConstantComposite;
  if (replicates && count <= limits::kInstructions) parts.assign(count, parts.front());
  if (parts.size() != count) {
    fail(inst.loc, "LLVM IR has no constant of {} with these parts", describeType(m, inst.type));
  }
  if (auto* array = llvm::dyn_cast<llvm::ArrayType>(result))
    return llvm::ConstantArray::get(array, parts);
  if (auto* structure = llvm::dyn_cast<llvm::StructType>(result))
    return llvm::ConstantStruct::get(structure, parts);
  return llvm::ConstantVector::get(parts);
}

// The builder folds what it is given, so a specialization constant is translated like any other
// instruction, in a block that is thrown away.
llvm::Constant* Translator::evaluate(const Inst& inst) {
  const Inst operation = view::operationOf(inst);
  llvm::Constant* result = nullptr;
  if (hasLlvmForm(m, operation)) {
    const std::unique_ptr<llvm::BasicBlock> scratch(llvm::BasicBlock::Create(context));
    const llvm::IRBuilderBase::InsertPointGuard guard(builder);
    builder.SetInsertPoint(scratch.get());
    result = llvm::dyn_cast_or_null<llvm::Constant>(translateOperation(*this, operation));
  }
  if (!result)
    fail(inst.loc, "LLVM IR has no constant expression for this Op{}", spec::nameOf(operation.op));
  return result;
}

}  // namespace spirula::to_llvm
