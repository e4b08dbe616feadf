#include "opencl/lower/lowering.h"

namespace spirula::opencl {
namespace {

bool isNullPointer(const Module& m, Id value) {
  return m.opOf(value) == Op::ConstantNull && isPointer(m, m.typeOf(value));
}

// The initializer, if the value is read from a constant variable; or else the value.
Id loadedConstant(const Module& m, Id value) {
  const Id source = m.opOf(value) == Op::Load ? view::Load{m[value]}.pointer : Id{};
  const bool isConstant = source && isVariableOp(m.opOf(source)) && initializerOf(m, source) &&
                          (storageOf(m, m.typeOf(source)) == StorageClass::UniformConstant ||
                           hasDecoration(m, source, Decoration::Constant));
  return isConstant ? initializerOf(m, source) : value;
}

// What a kernel's metadata says of a parameter: its casts open the entry block.
Id declaredHandleType(const Builder& b, Id parameter) {
  if (b.m.opOf(parameter) != Op::FunctionParameter) return {};
  for (const Id id : b.function().blocks.front().insts) {
    const Inst& inst = b.m[id];
    if (inst.op != Op::Bitcast) break;
    if (view::Unary{inst}.value == parameter && isHandle(b.m, inst.type)) return inst.type;
  }
  return {};
}

Id pointeeFor(Lowering& call, size_t index, Parameter parameter) {
  Module& m = call.m;
  switch (parameter) {
  case Parameter::ToResult: return call.resultType();
  case Parameter::ToInts: return withScalar(m, call.resultType(), intType(m, 32));
  case Parameter::ToLoaded: return scalarOf(m, call.resultType());
  // The value comes first in vstoren, and last in Intel's block writes.
  case Parameter::ToStored:
    return scalarOf(m, call.typeOf(index == 0 ? call.arguments.size() - 1 : 0));
  case Parameter::ToHalf: return floatType(m, 16);
  case Parameter::ToEvents: return handleTypeOf(m, Primitive::Event);
  case Parameter::ToClkEvents:
  case Parameter::ToClkEvent: return handleTypeOf(m, Primitive::ClkEvent);
  case Parameter::ToValue:
  case Parameter::ToConstValue: {
    const Type declared = call.declared(index);
    const Pointer* pointer = declared.as<Pointer>();
    const Id pointee = pointer ? plainTypeOf(m, pointer->pointee) : Id{};
    return pointee ? pointee : intType(m, 8);
  }
  default: return intType(m, 8);
  }
}

}  // namespace

Lowering::Lowering(Builder& builder, const Builtin::Resolved& resolved, const Call& call)
    : b(builder),
      m(builder.m),
      builtin(resolved),
      arguments(call.arguments.subspan(call.sretType ? 1 : 0)),
      type(call.sretType ? call.sretType : call.type) {
  if (type && m.opOf(type) == Op::TypeVoid) type = {};
}

void Lowering::refuse(std::string_view why) const {
  fail(b.loc, "cannot compile this call of '{}': {}", builtin.name, why);
}

Type Lowering::declared(size_t index) const {
  return index < builtin.parameters.size() ? builtin.parameters[index] : Type();
}

uint32_t Lowering::constant(size_t index) const {
  const std::optional<uint64_t> bits = constantBits(m, arguments[index]);
  if (!bits) refuse(fmt::format("argument {} must be a constant", index + 1));
  return static_cast<uint32_t>(*bits);
}

Id Lowering::resultType() const {
  require(bool(type), "it must return a value");
  return type;
}

Id Lowering::operand(size_t index, Parameter parameter) {
  const Id value = arguments[index];
  if (parameter == Parameter::Predicate) return toBool(value);
  if (isPointerParameter(parameter)) {
    if (!isPointer(m, typeOf(index)))
      refuse(fmt::format("argument {} must be a pointer", index + 1));
    return b.typedPointer(value, pointeeFor(*this, index, parameter));
  }
  if (parameter != Parameter::Handle) return value;
  const Id handleType = handleTypeOf(m, declared(index));
  return handleType ? asHandle(value, handleType) : value;
}

Id Lowering::toBool(Id value) {
  if (isBool(m, m.typeOf(value))) return value;
  require(isInt(m, m.typeOf(value)), "a condition must be an integer");
  return b.compare(Op::INotEqual, value, int64_t{0});
}

Id Lowering::fromBool(Id value) {
  const Id wanted = resultType();
  require((isInt(m, wanted) || isBool(m, wanted)) &&
              laneCount(m, wanted) == laneCount(m, m.typeOf(value)),
          "it must return an integer for each lane");
  return b.intCast(value, wanted, isVector(m, wanted) ? Sign::Signed : Sign::Unsigned);
}

Id Lowering::asHandle(Id value, Id handleType) {
  const Id uncast = m.opOf(value) == Op::Bitcast ? view::Unary{m[value]}.value : value;
  if (isHandle(m, m.typeOf(uncast))) return uncast;
  if (isHandle(m, m.typeOf(value))) return value;
  if (isNullPointer(m, value)) return nullConstant(m, handleType);
  // SPIR 1.2 has a sampler as an int.
  const bool isSampler = m.opOf(handleType) == Op::TypeSampler;
  if (isSampler) {
    if (const auto bits = constantBits(m, loadedConstant(m, value))) return sampler(*bits);
  }
  require(isPointer(m, m.typeOf(value)) || (isSampler && m.typeOf(value) == intType(m, 32)),
          "it needs an image, a sampler or another handle");
  const Id declared = declaredHandleType(b, value);
  return b.emit(Op::Bitcast,
                declared && m.opOf(declared) == m.opOf(handleType) ? declared : handleType,
                {value});
}

Id Lowering::sampler(uint64_t bits) {
  const Id constant = samplerConstant(m, bits);
  require(bool(constant), "the sampler's addressing mode is not one of the CLK_ADDRESS_ constants");
  return constant;
}

Id Lowering::beforeGenericCast(Id pointer) const {
  const Inst& inst = m[pointer];
  if (inst.op == Op::PtrCastToGeneric) return view::Unary{inst}.value;
  if (inst.op != Op::SpecConstantOp) return pointer;
  const view::SpecConstantOp constant{inst};
  return constant.op == Op::PtrCastToGeneric ? constant.operands.front().id() : pointer;
}

Id Lowering::emit(Op op, Operands operands) {
  if (spec::of(op).hasType) return b.emit(op, resultType(), operands);
  b.emit(op, {}, operands);
  return {};
}

}  // namespace spirula::opencl
