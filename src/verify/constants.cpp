// Constants and specialization constants.
#include "verify/checks.h"
#include "verify/signature.h"

namespace spirula::verifier {
namespace {

void checkNumber(const Context& c, const Inst& inst) {
  const TypeFacts& type = c.facts(inst.type);
  checkType(c, type, kNumber.scalar(), "the result");
  if (inst.size != ceilDiv(type.width, 32)) {
    reject("a value of {} takes {} words, not {}", c.name(type), ceilDiv(type.width, 32),
           inst.size);
  }
  const uint32_t bits = type.width % 32;
  if (bits == 0) return;
  const uint32_t last = inst.word(inst.size - 1);
  const uint64_t extended = type.isSigned ? signExtend(last, bits) : last & lowBits(bits);
  if (last != static_cast<uint32_t>(extended)) reject("the value does not fit {}", c.name(type));
}

void checkComposite(Context& c, const Inst& inst) {
  const TypeFacts& type = c.facts(inst.type);
  const bool isSpecial = isSpecConstantOp(inst.op);
  for (const Operand part : inst.operands()) {
    const Op op = c.m.opOf(part.id());
    const bool isAddress = isSpecial && isVariableOp(op);
    require(isConstantOrUndef(c.m, part.id()) || isAddress, "each part must be a constant");
    require(isSpecial || !isSpecConstantOp(op),
            "a specialization constant can only be a part of an OpSpecConstantComposite");
  }
  if (type.op == Op::TypeTensorARM) return;
  if (type.shape == kOpenShape) {
    require(inst.size == 1 || type.op == Op::TypeVectorIdEXT, "a cooperative matrix has one part");
    for (const Operand part : inst.operands()) {
      c.needSameType(c.m.typeOf(part.id()), type.scalar, "a part");
    }
    return;
  }
  checkParts(
      c, inst,
      isAnyOf(inst.op, Op::ConstantCompositeReplicateEXT, Op::SpecConstantCompositeReplicateEXT));
}

void checkNull(const Context& c, const Inst& inst) {
  const TypeFacts& type = c.facts(inst.type);
  const bool isAddress =
      type.isPointer() && storageOf(c.m, type.id) == StorageClass::PhysicalStorageBuffer;
  const bool lacksNull =
      (type.traits & (kHasRuntimeArray | kHasHandle)) != 0 ||
      isAnyOf(type.op, Op::TypeVoid, Op::TypeFunction, Op::TypeOpaque, Op::TypePipe);
  if (isAddress || (lacksNull && type.op != Op::TypeTensorARM)) {
    reject("{} has no null value", c.name(type));
  }
}

bool isSpecializable(const Context& c, const spec::OpSpec& op) {
  switch (op.typing) {
  case Typing::IntArithmetic:
  case Typing::UnsignedArithmetic:
  case Typing::Shift:
  case Typing::Logical:
  case Typing::IntCompare:
  case Typing::Select:
  case Typing::SignedResize:
  case Typing::FloatResize:
  case Typing::CompositePart:
  case Typing::Shuffle: return true;
  case Typing::Quantize: return c.isShader;
  case Typing::UnsignedResize:
    return c.has(Capability::Kernel) || c.m.version >= spirvVersion(4) ||
           c.hasExtension("SPV_AMD_gpu_shader_int16");
  case Typing::FloatArithmetic:
  case Typing::FloatToSigned:
  case Typing::FloatToUnsigned:
  case Typing::IntToFloat:
  case Typing::PointerToInt:
  case Typing::IntToPointer:
  case Typing::GenericCast:
  case Typing::Bitcast:
  case Typing::AccessChain: return c.has(Capability::Kernel);
  default: return isAnyOf(op.op, Op::CooperativeMatrixLengthKHR, Op::CooperativeMatrixLengthNV);
  }
}

void checkOperation(Context& c, const Inst& inst) {
  const spec::OpSpec& op = spec::of(view::SpecConstantOp{inst}.op);
  if (!isSpecializable(c, op)) {
    reject("Op{} cannot compute a specialization constant in this module", op.name);
  }
  const auto check = [&] { checkRule(c, view::operationOf(inst), op); };
  if (op.typing == Typing::AccessChain) return c.preferWellTyped(check);
  check();
}

}  // namespace

void checkConstant(Context& c, const Inst& inst) {
  switch (inst.op) {
  case Op::ConstantTrue:
  case Op::ConstantFalse:
  case Op::SpecConstantTrue:
  case Op::SpecConstantFalse: checkType(c, c.facts(inst.type), kBool.scalar(), "the result"); break;
  case Op::Constant:
  case Op::SpecConstant: checkNumber(c, inst); break;
  case Op::ConstantComposite:
  case Op::SpecConstantComposite:
  case Op::ConstantCompositeReplicateEXT:
  case Op::SpecConstantCompositeReplicateEXT: checkComposite(c, inst); break;
  case Op::ConstantNull: checkNull(c, inst); break;
  case Op::ConstantSampler:
    require(c.facts(inst.type).op == Op::TypeSampler, "the result must be a sampler");
    break;
  case Op::SpecConstantOp: checkOperation(c, inst); break;
  default: break;
  }
}

}  // namespace spirula::verifier
