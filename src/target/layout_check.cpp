#include "target/layout_check.h"

#include <algorithm>
#include <numeric>

#include "ir/annotations.h"
#include "ir/declaration_views.h"
#include "ir/types.h"

namespace spirula {
namespace {

constexpr uint32_t kLine = 16;  // The unit of std140's rounding, and of straddling.
constexpr uint32_t kNoMember = ~0U;

bool straddles(uint64_t start, uint64_t size) {
  return size <= kLine ? start / kLine != (start + size - 1) / kLine : start % kLine != 0;
}

}  // namespace

LayoutChecker::LayoutChecker(const Module& m, LayoutRules rules, bool relaxesVectors)
    : m_(m),
      layout_(m, rules),
      rules_(rules),
      relaxesVectors_(relaxesVectors || rules == LayoutRules::Relaxed) {}

std::optional<LayoutFault> LayoutChecker::check(Id type) {
  fault_.reset();
  checkPart(type, {}, 0, type, kNoMember);
  return fault_;
}

uint32_t LayoutChecker::vectorAlignment(Id component, uint32_t count) {
  const uint32_t one = layout_.alignmentOf(component);
  return rules_ == LayoutRules::Scalar ? one : one * std::min(std::bit_ceil(count), 4U);
}

uint32_t LayoutChecker::aggregateAlignment(uint32_t alignment) const {
  return rules_ == LayoutRules::Std140 ? std::max(alignment, kLine) : alignment;
}

// `Layout` does not serve here: a block's last member may end before its padding does.
LayoutChecker::Shape LayoutChecker::shapeOf(Id type, Matrices matrices) {
  const Inst& inst = m_[type];
  switch (inst.op) {
  case Op::TypeVector: {
    const view::VectorType vector{inst};
    return {layout_.sizeOf(vector.component) * vector.lanes,
            vectorAlignment(vector.component, vector.lanes)};
  }
  case Op::TypeMatrix: {
    const view::MatrixType matrix{inst};
    const Id component = scalarOf(m_, matrix.column);
    uint32_t lines = matrix.columns;
    uint32_t length = laneCount(m_, matrix.column);
    if (matrices.isRowMajor) std::swap(lines, length);
    return {uint64_t{lines - 1} * matrices.stride + length * layout_.sizeOf(component),
            aggregateAlignment(vectorAlignment(component, length))};
  }
  case Op::TypeArray:
  case Op::TypeRuntimeArray: {
    const Shape element = shapeOf(partType(m_, type), matrices);
    const uint64_t count = partCount(m_, type).value_or(0);
    return {count == 0 ? 0 : (count - 1) * layout_.strideOf(type) + element.extent,
            aggregateAlignment(element.alignment)};
  }
  case Op::TypeStruct: return structShape(type);
  default: return {layout_.sizeOf(type), layout_.alignmentOf(type)};
  }
}

LayoutChecker::Shape LayoutChecker::structShape(Id type) {
  if (const Shape* known = structShapes_.find(type)) return *known;
  const std::vector<Matrices> matrices = matricesOf(type);
  Shape shape{0, aggregateAlignment(1)};
  for (uint32_t index = 0; index < matrices.size(); ++index) {
    const Shape member = shapeOf(partType(m_, type, index), matrices[index]);
    // Like spirv-val, take the last member to end the struct, even if the offsets are shuffled.
    shape.extent = layout_.offsetOf(type, index) + member.extent;
    shape.alignment = std::max(shape.alignment, member.alignment);
  }
  return structShapes_[type] = shape;
}

std::vector<LayoutChecker::Matrices> LayoutChecker::matricesOf(Id structType) const {
  std::vector<Matrices> matrices(m_[structType].size);
  for (Id id = m_[structType].annotations; id; id = m_[id].annotations) {
    if (m_.opOf(id) != Op::MemberDecorate) continue;
    const view::MemberDecorate note{m_[id]};
    if (note.member >= matrices.size()) continue;
    Matrices& member = matrices[note.member];
    if (note.decoration == Decoration::MatrixStride) member.stride = note.parameters[0].word;
    if (note.decoration == Decoration::RowMajor) member.isRowMajor = true;
  }
  return matrices;
}

void LayoutChecker::checkStruct(Id type, uint64_t start) {
  const std::vector<Matrices> matrices = matricesOf(type);
  std::vector<uint32_t> order(matrices.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(
      order, {}, [&](uint32_t index) { return std::pair(layout_.offsetOf(type, index), index); });
  uint64_t free = 0;
  for (const uint32_t index : order) {
    const Id member = partType(m_, type, index);
    const uint64_t offset = layout_.offsetOf(type, index);
    const Shape shape = shapeOf(member, matrices[index]);
    const bool isRelaxed = relaxesVectors_ && isVector(m_, member);
    const uint32_t alignment =
        isRelaxed ? layout_.alignmentOf(scalarOf(m_, member)) : shape.alignment;
    if (offset % alignment != 0) {
      blame(type, index,
            fmt::format("has offset {}, which is no multiple of {}", offset, alignment));
    } else if (offset < free) {
      blame(type, index,
            fmt::format("has offset {}, and so overlaps the member before it, which takes up to {}",
                        offset, free));
    } else if (isRelaxed && straddles(start + offset, shape.extent)) {
      blame(type, index, fmt::format("has offset {}, and so straddles a 16-byte boundary", offset));
    }
    checkPart(member, matrices[index], start + offset, type, index);
    if (fault_) return;
    free = offset + shape.extent;
    const bool isPadded = isAggregate(m_, member) || m_.opOf(member) == Op::TypeMatrix;
    if (rules_ != LayoutRules::Scalar && isPadded) free = alignUp(free, alignment);
  }
}

void LayoutChecker::checkArray(Id type, Matrices matrices, uint64_t start, Id owner,
                               uint32_t member) {
  const Id element = partType(m_, type);
  const std::optional<uint32_t> given = decorationValue(m_, type, Decoration::ArrayStride);
  if (!given) return;
  const uint64_t stride = *given;
  const uint32_t alignment = shapeOf(type, matrices).alignment;
  const uint64_t extent = shapeOf(element, matrices).extent;
  if (stride == 0 || stride < extent) {
    blame(owner, member,
          fmt::format("has array stride {}, but elements of {} bytes", stride, extent));
  } else if (stride % alignment != 0) {
    blame(owner, member,
          fmt::format("has array stride {}, which is no multiple of {}", stride, alignment));
  }
  // Further elements matter until one starts at the same place in its line as the first.
  const uint64_t count = partCount(m_, type).value_or(1);
  for (uint64_t index = 0; index < count && !fault_; ++index) {
    if (index != 0 && (index * stride % kLine == 0 || matrices.stride != 0)) break;
    checkPart(element, matrices, start + index * stride, owner, member);
  }
}

void LayoutChecker::checkPart(Id type, Matrices matrices, uint64_t start, Id owner,
                              uint32_t member) {
  if (m_.opOf(type) == Op::TypeMatrix) {
    const uint32_t alignment = shapeOf(type, matrices).alignment;
    if (matrices.stride % alignment == 0) return;
    blame(owner, member,
          fmt::format("has matrix stride {}, which is no multiple of {}", matrices.stride,
                      alignment));
    return;
  }
  if (!isAggregate(m_, type)) return;
  // What a member says about its matrices is no property of the type, so that is never kept.
  const bool isKept = matrices.stride == 0;
  const auto place = static_cast<uint16_t>(1U << start % kLine);
  if (isKept && (soundAt_.get(type) & place) != 0) return;
  if (isArray(m_, type)) {
    checkArray(type, matrices, start, owner, member);
  } else {
    checkStruct(type, start);
  }
  if (isKept && !fault_) soundAt_[type] |= place;
}

void LayoutChecker::blame(Id owner, uint32_t member, std::string_view problem) {
  if (fault_) return;
  const std::string type = describeType(m_, owner);
  fault_ = member == kNoMember ? fmt::format("{} {}", type, problem)
                               : fmt::format("member {} of {} {}", member, type, problem);
}

BlockLayouts::BlockLayouts(const Module& m, bool hasRelaxedLayout)
    : m_(m),
      uniform_(m, LayoutRules::Std140, hasRelaxedLayout),
      storage_(m, LayoutRules::Std430, hasRelaxedLayout),
      scalar_(m, LayoutRules::Scalar, false) {}

BlockVerdict BlockLayouts::judge(Id global) {
  const Id type = laidOutTypeOf(m_, global);
  if (!type) return {};
  const StorageClass storage =
      isVariableOp(m_.opOf(global)) ? view::Variable{m_[global]}.storage : storageOf(m_, global);
  const bool isUniform =
      storage == StorageClass::Uniform && !hasDecoration(m_, type, Decoration::BufferBlock);
  std::optional<LayoutFault> fault = (isUniform ? uniform_ : storage_).check(type);
  if (!fault) return {};
  if (isUniform && !storage_.check(type)) return {std::move(fault), "uniformBufferStandardLayout"};
  if (std::optional<LayoutFault> fatal = scalar_.check(type)) return {std::move(fatal), {}};
  return {std::move(fault), storage == StorageClass::Workgroup
                                ? "workgroupMemoryExplicitLayoutScalarBlockLayout"
                                : "scalarBlockLayout"};
}

Id laidOutTypeOf(const Module& m, Id global) {
  const Inst& inst = m[global];
  if (inst.op == Op::TypePointer && storageOf(m, global) == StorageClass::PhysicalStorageBuffer) {
    return pointeeOf(m, global);
  }
  Id type = isVariableOp(inst.op) ? dataTypeOf(m, global) : Id{};
  if (!type) return {};
  const StorageClass storage = view::Variable{inst}.storage;
  if (!isExplicitlyLaidOut(storage) && storage != StorageClass::Workgroup) return {};
  while (isArray(m, type)) type = partType(m, type);  // These are descriptors.
  return isBlock(m, type) ? type : Id{};
}

bool isBlock(const Module& m, Id type) {
  return hasDecoration(m, type, Decoration::Block) ||
         hasDecoration(m, type, Decoration::BufferBlock);
}

bool isExplicitlyLaidOut(StorageClass storage) {
  return storage == StorageClass::Uniform || storage == StorageClass::StorageBuffer ||
         storage == StorageClass::PushConstant || storage == StorageClass::PhysicalStorageBuffer;
}

}  // namespace spirula
