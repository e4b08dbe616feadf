// Types and constants.
#include "to_llvm/translator.h"

#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "ir/operand_walk.h"
#include "opencl/builtins/ir_types.h"
#include "support/limits.h"

namespace spirula::to_llvm {
namespace {

// As clang has them.
constexpr std::string_view kCommonLayout =
    "i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";
constexpr unsigned kInputAddressSpace = 7;
constexpr uint32_t kWidestInteger = 1U << 23;
constexpr uint64_t kLargestAlignment = uint64_t{1} << 32;
constexpr unsigned kFirstWithTargetTypes = 16;

// Where a handle that is a plain pointer points; none for one that OpenCL C does not have.
std::optional<opencl::AddressSpace> spaceOfHandle(Op op) {
  if (op == Op::TypeImage || op == Op::TypePipe) return opencl::AddressSpace::Global;
  if (op == Op::TypeSampler) return opencl::AddressSpace::Constant;
  for (const opencl::PrimitiveInfo& info : opencl::allPrimitives()) {
    if (info.handle == op) return opencl::AddressSpace::Private;
  }
  return std::nullopt;
}

llvm::SmallVector<uint64_t, 2> wordsOf(const Inst& constant) {
  llvm::SmallVector<uint64_t, 2> words((constant.size + 1) / 2);
  for (uint32_t index = 0; index < constant.size; ++index) {
    words[index / 2] |= uint64_t{constant.word(index)} << (index % 2 * 32);
  }
  return words;
}

}  // namespace

unsigned addressSpaceOf(StorageClass storage) {
  if (storage == StorageClass::Input) return kInputAddressSpace;
  return static_cast<unsigned>(opencl::addressSpaceOf(storage));
}

Translator::Translator(const Module& source, const LlvmOptions& llvmOptions)
    : m(source),
      options(llvmOptions),
      out(source.addressingModel == AddressingModel::Physical32 ? 32 : 64),
      builder(out),
      types_(source.bound()),
      values_(source.bound()) {
  // Room that stays untouched costs nothing.
  out.instructions.reserve(m.bound());
  out.fields.reserve(size_t{4} * m.bound());
  if (isShader) {
    out.triple = "spirv1.6-unknown-vulkan1.3-compute";
    out.dataLayout = fmt::format("e-{}-n8:16:32:64-G10", kCommonLayout);
    return;
  }
  const bool isWide = m.addressingModel == AddressingModel::Physical64;
  out.triple = isWide ? "spir64-unknown-unknown" : "spir-unknown-unknown";
  out.dataLayout = fmt::format("e-{}{}-G1", isWide ? "" : "p:32:32-", kCommonLayout);
}

unsigned Translator::spaceOf(StorageClass storage) const {
  if (!isShader) return addressSpaceOf(storage);
  switch (storage) {
  case StorageClass::Private: return 10;
  case StorageClass::StorageBuffer: return 11;
  case StorageClass::Uniform: return 12;
  case StorageClass::PushConstant: return 13;
  case StorageClass::Function:
  case StorageClass::Workgroup:
  case StorageClass::Input: return addressSpaceOf(storage);
  default: fail({}, "LLVM's IR for shaders has no {} storage", spec::nameOf(storage));
  }
}

const Type* Translator::makeType(Id id) {
  const Inst& inst = m[id];
  bc::TypeTable& types = out.types;
  switch (inst.op) {
  case Op::TypeVoid: return types.nothing();
  case Op::TypeBool: return types.boolean();
  case Op::TypeInt:
    if (bitWidth(m, id) > kWidestInteger) break;
    return types.integer(bitWidth(m, id));
  case Op::TypeFloat: {
    const view::FloatType number{inst};
    if (isBFloat16(m, id)) return types.bfloat();
    // LLVM has no 8-bit floats, so they travel as their bits.
    return number.isIeee ? types.ieee(number.width) : types.integer(number.width);
  }
  case Op::TypeVector: return types.vector(type(scalarOf(m, id)), laneCount(m, id));
  case Op::TypeMatrix: return types.array(type(partType(m, id)), view::MatrixType{inst}.columns);
  case Op::TypeArray:
  case Op::TypeRuntimeArray: {
    const uint64_t length = inst.op == Op::TypeArray ? integer(view::ArrayType{inst}.length) : 0;
    const Type* array = types.array(type(partType(m, id)), length);
    checkLayout(id, array);
    return array;
  }
  case Op::TypeStruct: return makeStruct(id);
  case Op::TypeOpaque: return types.opaque(view::Text{inst}.text);
  case Op::TypePointer:
  case Op::TypeUntypedPointerKHR: return types.pointer(spaceOf(storageOf(m, id)));
  case Op::TypeFunction: {
    std::vector<const Type*> parts;
    for (const Operand part : inst.operands()) parts.push_back(type(part.id()));
    return types.function(std::move(parts));
  }
  default:
    if (opencl::isHandleOp(inst.op)) return makeHandle(id);
  }
  fail(inst.loc, "LLVM IR has no type for this Op{}", spec::nameOf(inst.op));
}

const Type* Translator::makeStruct(Id id) {
  std::vector<const Type*> members;
  for (const Operand member : m[id].operands()) members.push_back(type(member.id()));
  const std::string_view name = nameOf(m, id);
  const Type* made = out.types.structure(name.empty() ? "struct.anon" : name, std::move(members),
                                         hasDecoration(m, id, Decoration::CPacked));
  checkLayout(id, made);
  return made;
}

void Translator::checkLayout(Id id, const Type* made) const {
  if (!m[id].annotations || !made->isSized()) return;
  bool agrees = true;
  if (made->isStruct()) {
    size_t member = 0;
    for (const Inst* offset : memberDecorations(m, id, Decoration::Offset)) {
      agrees &= !offset || view::AnyDecorate{*offset}.value() == made->offsets[member];
      ++member;
    }
  } else if (const auto stride = decorationValue(m, id, Decoration::ArrayStride)) {
    agrees = *stride == made->part(0)->size;
  }
  if (!agrees) {
    fail(m[id].loc, "{} has offsets or a stride other than OpenCL C's, which LLVM IR cannot say",
         describeType(m, id));
  }
}

const Type* Translator::makeHandle(Id id) {
  const Op op = m.opOf(id);
  const std::optional<opencl::AddressSpace> space = spaceOfHandle(op);
  if (options.version < kFirstWithTargetTypes || (options.handlesArePointers && space))
    return out.types.pointer(static_cast<unsigned>(space.value_or(opencl::AddressSpace::Global)));
  const bool wrapsImage = op == Op::TypeSampledImage || op == Op::TypeVmeImageINTEL;
  const Inst& shape = m[wrapsImage ? view::WrappedImageType{m[id]}.image : id];
  std::vector<const Type*> types;
  std::vector<uint32_t> integers;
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
  return out.types.target(fmt::format("spirv.{}", name), std::move(types), std::move(integers));
}

Value Translator::makeValue(Id id) {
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
    return out.constants.poison(type(inst.type));
  }
  const Value made = makeConstant(inst);
  return values_[id] = made;
}

Value Translator::constant(Id id) {
  const Value result = value(id);
  if (result.isLocal()) fail(m[id].loc, "LLVM IR needs a constant here");
  return result;
}

uint64_t Translator::integer(Id id) const {
  const std::optional<uint64_t> bits = constantBits(m, id);
  if (!bits) fail(m[id].loc, "this constant must come to a known integer");
  return *bits;
}

std::optional<uint64_t> Translator::decorationOf(Id target, Decoration literal,
                                                 Decoration byId) const {
  if (!m[target].annotations) return std::nullopt;
  if (const Inst* found = findDecoration(m, target, byId))
    return integer(view::Decorate{*found}.parameters.front().id());
  return decorationValue(m, target, literal);
}

uint64_t Translator::alignmentOf(Id target) const {
  const uint64_t bytes =
      decorationOf(target, Decoration::Alignment, Decoration::AlignmentId).value_or(0);
  return std::has_single_bit(bytes) && bytes <= kLargestAlignment ? bytes : 0;
}

Value Translator::makeConstant(const Inst& inst) {
  const Type* result = type(inst.type);
  bc::ConstantTable& constants = out.constants;
  switch (inst.op) {
  case Op::Undef: return constants.undef(result);
  case Op::ConstantTrue: return constants.number(result, 1);
  case Op::ConstantFalse: return constants.number(result, 0);
  case Op::Constant: {
    // A module seldom has a constant twice, so it is not worth a search.
    auto words = wordsOf(inst);
    words[0] &= lowBits(std::min(result->width(), 64U));
    return constants.wide(result, words);
  }
  case Op::ConstantNull:
    // An image has no zero in LLVM.
    return result->name == "spirv.Image" ? constants.poison(result) : constants.null(result);
  case Op::ConstantComposite:
  case Op::SpecConstantComposite:
  case Op::ConstantCompositeReplicateEXT:
  case Op::SpecConstantCompositeReplicateEXT: return makeComposite(inst);
  case Op::SpecConstantOp: return makeExpression(inst);
  case Op::ConstantFunctionPointerINTEL: {
    const Value function = constant(view::Unary{inst}.value);
    if (function.type == result) return function;
    return constants.expression(result, bitc::CST_CODE_CE_CAST,
                                {bitc::CAST_ADDRSPACECAST, function.type, function});
  }
  default: fail(inst.loc, "LLVM IR has no constant for Op{} here", spec::nameOf(inst.op));
  }
}

Value Translator::makeComposite(const Inst& inst) {
  const Type* result = type(inst.type);
  llvm::SmallVector<bc::Field, 16> parts;
  for (const Operand part : inst.operands()) parts.push_back(constant(part.id()));
  const uint64_t count = result->partCount();
  const bool replicates = inst.op != Op::ConstantComposite && inst.op != Op::SpecConstantComposite;
  if (replicates && count <= limits::kInstructions) parts.assign(count, parts.front());
  if (parts.size() != count) {
    fail(inst.loc, "LLVM IR has no constant of {} with these parts", describeType(m, inst.type));
  }
  return out.constants.aggregate(result, parts);
}

// Only those that depend on an address are left by now. They are translated like instructions.
Value Translator::makeExpression(const Inst& inst) {
  const Inst operation = view::operationOf(inst);
  const bool madeConstants = std::exchange(builder.makesConstants, true);
  Value result;
  try {
    if (hasLlvmForm(m, operation)) result = translateOperation(*this, operation);
  } catch (const bc::Builder::NotConstant&) {
    result = {};
  }
  builder.makesConstants = madeConstants;
  if (!result)
    fail(inst.loc, "LLVM IR has no constant expression for this Op{}", spec::nameOf(operation.op));
  return result;
}

}  // namespace spirula::to_llvm
