#include "target/layout.h"

#include <algorithm>

#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/declaration_views.h"
#include "ir/types.h"

namespace spirula {
namespace {

constexpr uint32_t kVec4Bytes = 16;
// Sizes stop growing here, so that no input can make them overflow.
constexpr uint64_t kHugeSize = uint64_t{1} << 60;

// The length that an array has if nothing specializes it.
uint64_t defaultLength(const Module& m, Id array) {
  if (m.opOf(array) != Op::TypeArray) return 0;
  const Inst& length = m[view::ArrayType{m[array]}.length];
  return length.op == Op::SpecConstant ? length.operands().front().word
                                       : partCount(m, array).value_or(0);
}

}  // namespace

uint64_t Layout::offsetOf(Id type, uint64_t index) {
  const Entry found = entry(type);
  return m_.opOf(type) == Op::TypeStruct ? offsets_[found.firstOffset + index]
                                         : index * found.stride;
}

uint64_t Layout::partAt(Id type, uint64_t offset) {
  const Entry found = entry(type);
  if (m_.opOf(type) != Op::TypeStruct) return found.stride == 0 ? 0 : offset / found.stride;
  const auto offsets = std::span(offsets_).subspan(found.firstOffset, m_[type].size);
  return std::max<ptrdiff_t>(std::ranges::upper_bound(offsets, offset) - offsets.begin(), 1) - 1;
}

Layout::Entry Layout::entry(Id type) {
  if (const uint32_t* known = indices_.find(type)) return entries_[*known];
  const Entry computed = compute(type);
  indices_[type] = static_cast<uint32_t>(entries_.size());
  return entries_.emplace_back(computed);
}

Layout::Entry Layout::compute(Id type) {
  const Inst& inst = m_[type];
  switch (inst.op) {
  case Op::TypeVector: return computeVector(entry(scalarOf(m_, type)), laneCount(m_, type));
  case Op::TypeMatrix:
    return computeSequence(entry(partType(m_, type)), view::MatrixType{inst}.columns, 0);
  case Op::TypeArray:
  case Op::TypeRuntimeArray:
    return computeSequence(entry(partType(m_, type)), defaultLength(m_, type),
                           decorationValue(m_, type, Decoration::ArrayStride).value_or(0));
  case Op::TypeStruct: return computeStruct(type);
  default: {
    uint32_t bits = bitWidth(m_, type);
    if (bits == 0) bits = m_.addressingModel == AddressingModel::Physical64 ? 64 : 32;
    const uint64_t size = ceilDiv(bits, 8);
    return {.size = size, .alignment = static_cast<uint32_t>(std::bit_ceil(size))};
  }
  }
}

Layout::Entry Layout::computeVector(Entry component, uint32_t count) const {
  const uint64_t size = std::min(component.size, kHugeSize >> 32) * count;
  const auto padded = static_cast<uint32_t>(std::bit_ceil(std::min<uint64_t>(size, 1U << 30)));
  if (rules_ == LayoutRules::Scalar) return {size, component.size, component.alignment};
  return {rules_ == LayoutRules::OpenClC ? alignUp(size, padded) : size, component.size, padded};
}

Layout::Entry Layout::computeSequence(Entry element, uint64_t count, uint64_t givenStride) const {
  const uint32_t alignment =
      rules_ == LayoutRules::Std140 ? std::max(element.alignment, kVec4Bytes) : element.alignment;
  const uint64_t stride = givenStride != 0 ? givenStride : alignUp(element.size, alignment);
  const bool isHuge = stride != 0 && count > kHugeSize / stride;
  return {isHuge ? kHugeSize : stride * count, stride, alignment};
}

// A matrix's layout is set by the struct member that holds it, through any arrays.
Layout::Entry Layout::computeMember(Id type, const Inst* matrixStride, bool rowMajor) {
  if (!matrixStride && !rowMajor) return entry(type);
  const Inst& inst = m_[type];
  if (isArray(m_, type)) {
    return computeSequence(computeMember(partType(m_, type), matrixStride, rowMajor),
                           defaultLength(m_, type),
                           decorationValue(m_, type, Decoration::ArrayStride).value_or(0));
  }
  if (inst.op != Op::TypeMatrix) return entry(type);
  const view::MatrixType matrix{inst};
  const uint32_t columns = matrix.columns, rows = laneCount(m_, matrix.column);
  const Entry line = computeVector(entry(scalarOf(m_, matrix.column)), rowMajor ? columns : rows);
  return computeSequence(line, rowMajor ? rows : columns,
                         matrixStride ? view::AnyDecorate{*matrixStride}.value() : 0);
}

Layout::Entry Layout::computeStruct(Id type) {
  const Inst& inst = m_[type];
  const bool isPacked = hasDecoration(m_, type, Decoration::CPacked);
  const auto given = memberDecorations(m_, type, Decoration::Offset);
  const auto matrixStrides = memberDecorations(m_, type, Decoration::MatrixStride);
  const auto rowMajors = memberDecorations(m_, type, Decoration::RowMajor);

  Entry result{.alignment = rules_ == LayoutRules::Std140 ? kVec4Bytes : 1};
  std::vector<uint64_t> offsets(inst.size);
  for (uint32_t index = 0; index < inst.size; ++index) {
    const Id memberType = partType(m_, type, index);
    const Entry member =
        computeMember(memberType, matrixStrides[index], rowMajors[index] != nullptr);
    const uint32_t alignment = isPacked ? 1 : member.alignment;
    uint64_t offset = alignUp(result.size, alignment);
    if (given[index]) {
      offset = view::AnyDecorate{*given[index]}.value();
    } else if (rules_ == LayoutRules::Relaxed && isVector(m_, memberType)) {
      offset = alignUp(result.size, alignmentOf(scalarOf(m_, memberType)));
      const bool straddles = offset % kVec4Bytes + member.size > kVec4Bytes;
      if (straddles) offset = alignUp(offset, kVec4Bytes);
    }
    offsets[index] = offset;
    result.size = std::min(std::max(result.size, offset + member.size), kHugeSize);
    result.alignment = std::max(result.alignment, alignment);
  }
  if (rules_ != LayoutRules::Scalar) result.size = alignUp(result.size, result.alignment);
  result.firstOffset = static_cast<uint32_t>(offsets_.size());
  offsets_.insert(offsets_.end(), offsets.begin(), offsets.end());
  return result;
}

}  // namespace spirula
