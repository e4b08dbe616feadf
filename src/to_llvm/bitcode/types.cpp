#include "to_llvm/bitcode/types.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "support/bits.h"

namespace spirula::to_llvm::bc {
namespace {

constexpr uint64_t kLargestIntegerAlignment = 8, kLargestVectorAlignment = uint64_t{1} << 31;

void layOutStruct(Type& type) {
  if (!std::ranges::all_of(type.parts, &Type::isSized)) return;
  type.alignment = 1;
  for (const Type* member : type.parts) {
    const uint32_t alignment = type.isPacked ? 1 : member->alignment;
    type.offsets.push_back(alignUp(type.size, alignment));
    type.size = type.offsets.back() + member->size;
    type.alignment = std::max(type.alignment, alignment);
  }
}

}  // namespace

TypeTable::TypeTable(uint32_t pointerBits)
    : pointerBits_(pointerBits),
      void_(add({bitc::TYPE_CODE_VOID})),
      boolean_(integer(1)),
      word_(integer(32)) {}

const Type* TypeTable::ieee(uint32_t bits) {
  return unique({bits == 16   ? bitc::TYPE_CODE_HALF
                 : bits == 32 ? bitc::TYPE_CODE_FLOAT
                              : bitc::TYPE_CODE_DOUBLE,
                 bits});
}

const Type* TypeTable::structure(std::string_view name, std::vector<const Type*> members,
                                 bool isPacked) {
  return add({.code = bitc::TYPE_CODE_STRUCT_NAMED,
              .parts = std::move(members),
              .isPacked = isPacked,
              .name = std::string(name)});
}

const Type* TypeTable::opaque(std::string_view name) {
  return add({.code = bitc::TYPE_CODE_OPAQUE, .name = std::string(name)});
}

const Type* TypeTable::function(std::vector<const Type*> resultAndParameters, bool isVariadic) {
  return unique({.code = bitc::TYPE_CODE_FUNCTION,
                 .parts = std::move(resultAndParameters),
                 .isVariadic = isVariadic});
}

const Type* TypeTable::target(std::string name, std::vector<const Type*> types,
                              std::vector<uint32_t> integers) {
  const size_t count = types.size();
  return unique({.code = bitc::TYPE_CODE_TARGET_TYPE,
                 .count = count,
                 .parts = std::move(types),
                 .name = std::move(name),
                 .integers = std::move(integers)});
}

const Type* TypeTable::unique(Type type) {
  std::vector<uint32_t> operands;
  operands.reserve(type.parts.size());
  for (const Type* part : type.parts) operands.push_back(part->index);
  operands.insert(operands.end(), type.integers.begin(), type.integers.end());
  const Type*& known = known_[{type.code, type.count, type.isVariadic, operands, type.name}];
  if (!known) known = add(std::move(type));
  return known;
}

const Type* TypeTable::add(Type type) {
  type.index = types_.size();
  layOut(type);
  if (type.isSized()) type.size = alignUp(type.size, type.alignment);
  return &types_.emplace_back(std::move(type));
}

void TypeTable::layOut(Type& type) const {
  if (type.isPointer() || type.isTarget()) {
    type.size = type.alignment = pointerBits_ / 8;
  } else if (type.isInteger() || type.isFloat()) {
    type.size = ceilDiv(type.count, 8);
    type.alignment = std::min(std::bit_ceil(type.size), kLargestIntegerAlignment);
  } else if (type.isVector()) {
    type.size = ceilDiv(type.count * (type.width() != 0 ? type.width() : pointerBits_), 8);
    type.alignment = std::min(std::bit_ceil(type.size), kLargestVectorAlignment);
  } else if (type.isArray()) {
    type.size = type.count * type.parts[0]->size;
    type.alignment = type.parts[0]->alignment;
  } else if (type.isStruct()) {
    layOutStruct(type);
  }
}

std::string suffixOf(const Type* type) {
  if (type->isVector()) return fmt::format("v{}{}", type->count, suffixOf(type->scalar()));
  // It need only be unique, since a reader renames an intrinsic after its signature.
  if (type->isTarget()) return fmt::format("t{}", type->index);
  const bool isBFloat = type->code == bitc::TYPE_CODE_BFLOAT;
  return fmt::format("{}{}",
                     type->isPointer()   ? "p"
                     : type->isInteger() ? "i"
                     : isBFloat          ? "bf"
                                         : "f",
                     type->count);
}

}  // namespace spirula::to_llvm::bc
