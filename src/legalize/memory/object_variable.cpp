#include <algorithm>

#include "legalize/annotation_filter.h"
#include "legalize/memory/object_shape.h"

namespace spirula::legalize {
namespace {

// What a uniform buffer or push constants of open size are declared with: the most that devices
// commonly allow, and the least that all do.
constexpr uint64_t kUniformBytes = 65536, kPushConstantBytes = 128;

// The length of a `local` argument is a specialization constant, which counts bytes until now.
Id specializedArray(Module& m, Id length, const Shape& shape) {
  Inst& constant = m[length];
  constant.set(0, std::max(constant.word(0) / shape.stride, 1U));
  return m.intern(Op::TypeArray, {}, {shape.element, length});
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
  } else if (isArray(m, declared) && m.opOf(m[declared].id(1)) == Op::SpecConstant) {
    return specializedArray(m, m[declared].id(1), shape);
  } else {
    bytes = objectSize(m, layout, declared, shape);
  }
  if (bytes > UINT32_MAX) {
    fail(m[variable].loc, "this memory has {} bytes, but a shader can address only 4 GiB", bytes);
  }
  return arrayType(m, shape.element, std::max<uint64_t>(ceilDiv(bytes, shape.stride), 1), stride);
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

void defineVariable(Module& m, const Target& target, Layout& layout, Id variable,
                    const Shape& shape, Id initializer) {
  Id type = shapedType(m, layout, variable, shape);
  StorageClass storage = shape.storage;
  if (shape.isBlock) {
    const bool isOldStyle = storage == StorageClass::StorageBuffer &&
                            target.maxVersion < spirvVersion(3) &&
                            !target.allows(Extension::SPV_KHR_storage_buffer_storage_class);
    if (isOldStyle) storage = StorageClass::Uniform;
    const Decoration kind = isOldStyle ? Decoration::BufferBlock : Decoration::Block;
    type = structType(m, {type}, {0}, prependAnnotation(m, {}, Op::Decorate, {kind}));
  }
  const bool isImported = linkageOf(m, variable) == LinkageType::Import;
  if (isImported && storage == StorageClass::Private) {
    fail(m[variable].loc, "'{}' is declared but not defined, and {} cannot link",
         nameOf(m, variable), target.name);
  }
  std::vector<Operand> operands{storage};
  if (keepsInitializer(m, target, variable, shape, initializer)) {
    const Pieces pieces =
        storage == StorageClass::Workgroup ? Pieces{} : splitConstant(m, layout, initializer);
    operands.emplace_back(packConstant(m, layout, type, pieces, m[variable].loc));
  }
  m.define(variable, Op::Variable, pointerType(m, type, storage), operands);
  dropAnnotations(m, variable, [](const Inst& note) {
    if (note.op == Op::Name) return false;
    if (note.op != Op::Decorate) return true;
    const auto decoration = note.as<Decoration>(0);
    return decoration != Decoration::DescriptorSet && decoration != Decoration::Binding &&
           decoration != Decoration::Restrict;
  });
}

}  // namespace spirula::legalize
