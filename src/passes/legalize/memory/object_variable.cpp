#include <algorithm>

#include "ir/views.h"
#include "passes/legalize/annotation_filter.h"
#include "passes/legalize/memory/object_shape.h"
#include "support/limits.h"

namespace spirula::legalize {
namespace {

// What a uniform buffer or push constants of open size are declared with: the most that devices
// commonly allow, and the least that all do.
constexpr uint64_t kUniformBytes = 65536, kPushConstantBytes = 128;

// The length of a `local` argument is a specialization constant, which counts bytes until now.
Id specializedArray(Module& m, Id length, const Shape& shape) {
  Operand& count = m[length].operands().front();
  count = std::max(count.word / shape.stride, 1U);
  return m.intern(Op::TypeArray, {}, {shape.element, length});
}

// The same where the host counts elements of its own, so that the bytes are a product.
Id rescaledArray(Module& m, Id bytes, const Shape& shape) {
  const Id word = m.typeOf(bytes);
  const Operands factors = view::SpecConstantOp{m[bytes]}.operands;
  const auto apply = [&](Op op, Id left, uint32_t right) {
    return m.create(Op::SpecConstantOp, word, {op, left, u32Constant(m, right)});
  };
  const Id length = constantBits(m, factors[1].id()) == shape.stride
                        ? factors[0].id()
                        : apply(Op::UDiv, apply(Op::IAdd, bytes, shape.stride - 1), shape.stride);
  return m.intern(Op::TypeArray, {}, {shape.element, length});
}

bool isProduct(const Module& m, Id length) {
  return m.opOf(length) == Op::SpecConstantOp && view::SpecConstantOp{m[length]}.op == Op::IMul;
}

Id shapedType(Module& m, Layout& layout, Id variable, const Shape& shape) {
  if (!shape.isArray) return shape.element;
  const Id declared = dataTypeOf(m, variable);
  const uint32_t stride = shape.isBlock ? shape.stride : 0;
  uint64_t bytes = 0;
  if (m.opOf(declared) == Op::TypeRuntimeArray) {
    if (shape.storage == StorageClass::StorageBuffer) {
      return runtimeArrayType(m, shape.element, stride);
    }
    bytes = shape.storage == StorageClass::Uniform ? kUniformBytes : kPushConstantBytes;
  } else if (m.opOf(declared) == Op::TypeArray &&
             m.opOf(view::ArrayType{m[declared]}.length) == Op::SpecConstant) {
    return specializedArray(m, view::ArrayType{m[declared]}.length, shape);
  } else if (m.opOf(declared) == Op::TypeArray &&
             isProduct(m, view::ArrayType{m[declared]}.length)) {
    return rescaledArray(m, view::ArrayType{m[declared]}.length, shape);
  } else {
    bytes = objectSize(m, layout, declared, shape);
  }
  if (bytes > UINT32_MAX) {
    fail(m[variable].loc, "this memory has {} bytes, but a shader can address only 4 GiB", bytes);
  }
  return arrayType(m, shape.element, std::max<uint64_t>(ceilDiv(bytes, shape.stride), 1), stride);
}

bool haveSameType(const Shape& a, const Shape& b) {
  return a.storage == b.storage && a.element == b.element && a.stride == b.stride &&
         a.isArray == b.isArray;
}

bool keepsInitializer(const Module& m, const Target& target, Id variable, const Shape& shape,
                      Id initializer) {
  if (!initializer || m.opOf(initializer) == Op::Undef || shape.isOpaque) return false;
  if (shape.storage == StorageClass::Function || shape.storage == StorageClass::Private)
    return true;
  const bool canZero = target.apiVersion == 0 || target.apiVersion >= 13;
  const bool isZero = m.opOf(initializer) == Op::ConstantNull || constantBits(m, initializer) == 0U;
  if (shape.storage != StorageClass::Workgroup || !canZero || !isZero) {
    fail(m[variable].loc, "{} cannot initialize {} memory; store the values in the kernel instead",
         target.name, spec::nameOf(shape.storage));
  }
  return true;
}

}  // namespace

uint64_t objectSize(const Module& m, Layout& layout, Id declared, const Shape& shape) {
  return shape.isBlock ? accessSize(m, layout, declared) : layout.sizeOf(declared);
}

Id VariableDefiner::makePointerType(Id variable, const Shape& shape) {
  const Id type = shapedType(m_, layout_, variable, shape);
  if (!shape.isBlock) return pointerType(m_, type, shape.storage);
  const bool isOldStyle = shape.storage == StorageClass::StorageBuffer &&
                          target_.maxVersion < spirvVersion(3) &&
                          !target_.allows(Extension::SPV_KHR_storage_buffer_storage_class);
  const Decoration kind = isOldStyle ? Decoration::BufferBlock : Decoration::Block;
  const Id block = structType(m_, {type}, {0}, prependAnnotation(m_, {}, Op::Decorate, {kind}));
  return pointerType(m_, block, isOldStyle ? StorageClass::Uniform : shape.storage);
}

void VariableDefiner::define(Id variable, const Shape& shape, Id initializer) {
  const Loc loc = m_[variable].loc;
  Made& made = latest_[dataTypeOf(m_, variable)];
  if (!made.shape || !haveSameType(*made.shape, shape))
    made = {&shape, makePointerType(variable, shape)};
  const StorageClass storage = storageOf(m_, made.pointerType);
  if (storage == StorageClass::Private && linkageOf(m_, variable) == LinkageType::Import) {
    fail(loc, "'{}' is declared but not defined, and {} cannot link", nameOf(m_, variable),
         target_.name);
  }
  std::vector<Operand> operands{storage};
  if (keepsInitializer(m_, target_, variable, shape, initializer)) {
    const Id type = pointeeOf(m_, made.pointerType);
    if (m_.opOf(initializer) != Op::ConstantNull && partCount(m_, type) > limits::kConstantParts) {
      fail(loc, "a shader's constant has at most {} elements; pass so large a table in a buffer",
           limits::kConstantParts);
    }
    const Pieces pieces =
        storage == StorageClass::Workgroup ? Pieces{} : splitConstant(m_, layout_, initializer);
    operands.emplace_back(packConstant(m_, layout_, type, pieces, loc));
  }
  m_.define(variable, Op::Variable, made.pointerType, operands);
  dropAnnotations(m_, variable, [](const Inst& note) {
    if (note.op == Op::Name) return false;
    if (note.op != Op::Decorate) return true;
    const auto decoration = view::Decorate{note}.decoration;
    return decoration != Decoration::DescriptorSet && decoration != Decoration::Binding &&
           decoration != Decoration::Restrict;
  });
}

}  // namespace spirula::legalize
