#include "passes/legalize/interface/parameters.h"

#include <algorithm>

#include "ir/kernel_interface.h"
#include "ir/views.h"
#include "passes/legalize/memory/addresses.h"
#include "passes/legalize/memory/storage.h"

namespace spirula::legalize {
namespace {

struct PointeeHintView {
  view::Of<Op::PointeeHint> inst;
  Id pointee = inst.id(0);
};

bool isByValue(const Module& m, Id param) {
  return hasParameterAttribute(m, param, FunctionParameterAttribute::ByVal);
}

}  // namespace

Id pointeeHintOf(const Module& m, Id param) {
  const Inst* hint = findAnnotation(m, param, Op::PointeeHint);
  return hint ? PointeeHintView{*hint}.pointee : Id{};
}

bool isShaderHandle(const Module& m, Id type) {
  return m.opOf(type) == Op::TypeSampler ||
         (m.opOf(type) == Op::TypeImage && view::ImageType{m[type]}.sampled != 0);
}

bool pointsToMemory(const Module& m, Id param) {
  return isUntypedPointer(m, m.typeOf(param)) && !isByValue(m, param);
}

bool isDeviceAddress(const Module& m, Id kernel, Id param) {
  if (!usesAddresses(m, kernel) || !pointsToMemory(m, param)) return false;
  const StorageClass storage = storageOf(m, m.typeOf(param));
  return storage == StorageClass::CrossWorkgroup || storage == StorageClass::UniformConstant ||
         storage == StorageClass::Generic || storage == StorageClass::StorageBuffer;
}

bool holdsOnlyNumbers(const Module& m, Id kernel, Id type) {
  if (isPointer(m, type)) return usesAddresses(m, kernel);
  if (isArray(m, type)) return holdsOnlyNumbers(m, kernel, partType(m, type));
  if (m.opOf(type) != Op::TypeStruct) return isNumber(m, type);
  return std::ranges::all_of(
      m[type].operands(), [&](Operand member) { return holdsOnlyNumbers(m, kernel, member.id()); });
}

Id valueTypeOf(const Module& m, const Target& target, Id kernel, Id param, uint32_t position) {
  const Id type = m.typeOf(param), data = isByValue(m, param) ? pointeeHintOf(m, param) : type;
  if (data && holdsOnlyNumbers(m, kernel, data)) return data;
  fail(m[param].loc ? m[param].loc : m[kernel].loc,
       "argument {} has the type {}, but on {} a kernel takes only buffers and numbers", position,
       describeType(m, data ? data : type), target.name);
}

Id valueOfBytes(Builder& b, Layout& layout, Id param, Id type, std::span<const Piece> bytes) {
  Module& m = b.m;
  if (type == m.typeOf(param)) return joinPieces(b, layout, type, bytes);
  const Id word = intType(m, 32);
  const uint64_t size = bytes.back().end();
  const Id copy = b.localVariable(arrayType(m, word, ceilDiv(size, kWordBytes)));
  for (uint64_t offset = 0; offset < size; offset += kWordBytes) {
    const auto count = static_cast<uint32_t>(std::min<uint64_t>(size - offset, kWordBytes));
    const Id value = slicePieces(b, bytes, offset, count, word);
    b.store(b.offsetPointer(copy, static_cast<int64_t>(offset)), value);
  }
  return copy;
}

}  // namespace spirula::legalize
