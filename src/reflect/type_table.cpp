#include "reflect/type_table.h"

#include <algorithm>
#include <bit>

#include "ir/annotations.h"
#include "ir/declaration_views.h"
#include "ir/types.h"

namespace spirula::reflect {

TypeIndex TypeTable::indexOf(Id id) {
  if (!id) return kNoType;
  if (const TypeIndex* known = indices_.find(id)) return *known;
  Type type;
  type.size = type.extent = layout_.sizeOf(id);
  type.alignment = layout_.alignmentOf(id);
  switch (m_.opOf(id)) {
  case Op::TypeBool:
  case Op::TypeInt:
  case Op::TypeFloat: describeScalar(id, type); break;
  case Op::TypeVector:
  case Op::TypeMatrix:
  case Op::TypeArray:
  case Op::TypeRuntimeArray: describeSequence(id, type); break;
  case Op::TypeStruct: describeStruct(id, type); break;
  case Op::TypePointer:
  case Op::TypeUntypedPointerKHR:
    type.kind = TypeKind::Pointer;
    type.spelling = fmt::format("ptr<{}>", spec::nameOf(storageOf(m_, id)));
    pointers_.push_back(id);
    break;
  default: type.spelling = describeType(m_, id);
  }
  types_.push_back(std::move(type));
  return indices_[id] = static_cast<TypeIndex>(types_.size() - 1);
}

TypeIndex TypeTable::openArrayOf(uint32_t bits, bool isFloat) {
  if (!std::has_single_bit(bits) || bits < (isFloat ? 16 : 8) || bits > 64) return kNoType;
  const auto scalar = static_cast<TypeIndex>(types_.size());
  const std::string name = fmt::format("{}{}", isFloat ? 'f' : 'i', bits);
  const uint32_t size = bits / 8;
  types_.push_back({.kind = isFloat ? TypeKind::Float : TypeKind::Int,
                    .spelling = name,
                    .size = size,
                    .extent = size,
                    .alignment = size,
                    .width = bits,
                    .scalar = scalar});
  types_.push_back({.kind = TypeKind::Array,
                    .spelling = fmt::format("array<? x {}>", name),
                    .alignment = size,
                    .element = scalar,
                    .stride = size,
                    .scalar = scalar});
  return scalar + 1;
}

Types TypeTable::finish() {
  while (!pointers_.empty()) {
    const Id pointer = pointers_.back();
    pointers_.pop_back();
    const TypeIndex pointee = indexOf(pointeeOf(m_, pointer));
    types_[indices_.get(pointer)].element = pointee;
  }
  return std::move(types_);
}

void TypeTable::describeScalar(Id id, Type& type) {
  type.kind = isBool(m_, id) ? TypeKind::Bool : isInt(m_, id) ? TypeKind::Int : TypeKind::Float;
  type.spelling = describeType(m_, id);
  type.width = bitWidth(m_, id);
  type.isSigned = type.kind == TypeKind::Int && view::IntType{m_[id]}.signedness != 0;
  type.isBFloat = isBFloat16(m_, id);
  type.scalar = static_cast<TypeIndex>(types_.size());
}

void TypeTable::describeSequence(Id id, Type& type) {
  type.element = indexOf(partType(m_, id));
  const Type& element = types_[type.element];
  type.count = partCount(m_, id).value_or(0);
  type.stride = layout_.strideOf(id);
  type.extent = type.count == 0 ? 0 : (type.count - 1) * type.stride + element.extent;
  type.scalar = element.scalar;
  if (isArray(m_, id)) {
    type.kind = TypeKind::Array;
    type.spelling = type.count == 0 ? fmt::format("array<? x {}>", element.spelling)
                                    : fmt::format("array<{} x {}>", type.count, element.spelling);
  } else {
    type.kind = isVector(m_, id) ? TypeKind::Vector : TypeKind::Matrix;
    type.spelling = describeType(m_, id);
  }
}

void TypeTable::describeStruct(Id id, Type& type) {
  const Inst& inst = m_[id];
  type.kind = TypeKind::Struct;
  type.members.resize(inst.size);
  for (const Id annotation : annotationsOf(m_, id)) {
    const Inst& note = m_[annotation];
    if (note.op == Op::MemberName) {
      const view::MemberName name{note};
      type.members[name.member].name = name.name();
    } else if (note.op == Op::MemberDecorate) {
      const view::MemberDecorate mark{note};
      Member& member = type.members[mark.member];
      if (mark.decoration == Decoration::MatrixStride)
        member.matrixStride = mark.parameters[0].word;
      if (mark.decoration == Decoration::RowMajor) member.isRowMajor = true;
    }
  }
  type.extent = 0;
  for (uint32_t index = 0; index < inst.size; ++index) {
    Member& member = type.members[index];
    member.type = indexOf(partType(m_, id, index));
    member.offset = layout_.offsetOf(id, index);
    member.extent = extentOf(member);
    type.extent = std::max(type.extent, member.offset + member.extent);
    const TypeIndex scalar = types_[member.type].scalar;
    type.scalar = index == 0 || scalar == type.scalar ? scalar : kNoType;
  }
  const std::string_view name = spirula::nameOf(m_, id);
  type.spelling = name.empty() ? fmt::format("struct#{}", types_.size()) : std::string(name);
}

uint64_t TypeTable::extentOf(const Member& member) const {
  const Type* type = &types_[member.type];
  if (member.matrixStride == 0) return type->extent;
  uint64_t lastStart = 0;
  for (; type->kind == TypeKind::Array; type = &types_[type->element]) {
    if (type->count == 0) return 0;
    lastStart += (type->count - 1) * type->stride;
  }
  if (type->kind != TypeKind::Matrix) return lastStart + type->extent;
  const Type& column = types_[type->element];
  const uint64_t lines = member.isRowMajor ? column.count : type->count;
  const uint64_t lineLength = member.isRowMajor ? type->count : column.count;
  return lastStart + (lines - 1) * member.matrixStride + lineLength * column.stride;
}

}  // namespace spirula::reflect
