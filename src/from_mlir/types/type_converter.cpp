#include "from_mlir/types/type_converter.h"

#include <algorithm>
#include <bit>

#include "from_mlir/input/characters.h"
#include "from_mlir/input/spirv_text.h"
#include "from_mlir/memrefs/affine_maps.h"
#include "from_mlir/types/small_floats.h"
#include "ir/constants.h"
#include "ir/types.h"

namespace spirula::from_mlir {
namespace {

constexpr uint32_t kMaxIntegerWidth = 1024;
constexpr uint32_t kMaxLanes = 1U << 24;
constexpr uint64_t kMaxElements = uint64_t{1} << 40;

// The product of the sizes that are known, or more than `kMaxElements`.
uint64_t boundedProduct(const std::vector<int64_t>& shape) {
  uint64_t product = 1;
  for (const int64_t size : shape) {
    if (size == kDynamic || size == 0) continue;
    if (static_cast<uint64_t>(size) > kMaxElements / product) return kMaxElements + 1;
    product *= static_cast<uint64_t>(size);
  }
  return product;
}

// Two or four bits share a byte. All else takes a power of two of bytes.
void setIntegerStorage(TypeInfo& info) {
  const bool isPacked = info.width == 2 || info.width == 4;
  info.storedBits = isPacked ? info.width : std::max(8U, std::bit_ceil(info.width));
  info.isStoredAsIs = !isPacked && info.storedBits == info.width;
}

std::optional<StorageClass> numberedStorage(int64_t number) {
  switch (number) {
  case 1: return StorageClass::CrossWorkgroup;
  case 3: return StorageClass::Workgroup;
  case 4:
  case 8: return StorageClass::UniformConstant;
  case 5: return StorageClass::Private;
  case 6: return StorageClass::Function;
  case 7: return StorageClass::PushConstant;
  default: return std::nullopt;
  }
}

std::optional<StorageClass> gpuStorage(int64_t addressSpace) {
  switch (addressSpace) {
  case 1: return StorageClass::CrossWorkgroup;
  case 2: return StorageClass::Workgroup;
  case 3: return StorageClass::Function;
  default: return std::nullopt;
  }
}

std::optional<StorageClass> spirvStorage(std::string_view text) {
  if (!text.starts_with("storage_class")) return std::nullopt;
  const size_t start = text.find_first_not_of("< \t\r\n", wordEnd(text, 0));
  if (start == std::string_view::npos) return std::nullopt;
  return spec::parseEnum<StorageClass>(text.substr(start, wordEnd(text, start) - start));
}

}  // namespace

Id flatType(Module& m, Id scalar, size_t lanes) {
  return lanes == 1 ? scalar : vectorType(m, scalar, static_cast<uint32_t>(lanes));
}

Id storedType(Module& m, const TypeInfo& type) {
  if (type.isStoredAsIs) return type.value;
  if (type.storedBits == 0) return {};
  return flatType(m, intType(m, std::max(8U, type.scalar->storedBits)), type.lanes);
}

Units unitsFor(Module& m, const TypeInfo& element, uint64_t count) {
  const uint64_t bits = std::max<uint64_t>(count, 1) * element.storedBits;
  const uint32_t scalarBits = element.scalar->storedBits;
  if (scalarBits < 8) return {intType(m, 8), ceilDiv(bits, 8)};
  if (scalarBits > 64) return {intType(m, 64), bits / 64};
  if (std::has_single_bit(element.lanes) && element.lanes <= 16) {
    return {storedType(m, element), bits / element.storedBits};
  }
  return {storedType(m, *element.scalar), bits / scalarBits};
}

std::optional<uint64_t> staticSpan(const TypeInfo& buffer) {
  if (!buffer.isRanked || std::ranges::count(buffer.shape, kDynamic) != 0) return std::nullopt;
  if (std::ranges::count(buffer.shape, 0) != 0) return 0;
  if (buffer.isMapped()) return staticMappedSpan(buffer);
  if (buffer.isIdentity) return boundedProduct(buffer.shape);
  if (buffer.offset < 0) return std::nullopt;
  double span = static_cast<double>(buffer.offset) + 1;
  for (size_t i = 0; i < buffer.shape.size(); ++i) {
    if (buffer.strides[i] == kDynamic) return std::nullopt;
    span += static_cast<double>(buffer.shape[i] - 1) *
            static_cast<double>(std::max<int64_t>(buffer.strides[i], 0));
  }
  if (span > static_cast<double>(kMaxElements)) return std::nullopt;
  return static_cast<uint64_t>(span);
}

TypeConverter::TypeConverter(Module& m, uint32_t indexBits, SpirvText& spirv)
    : m_(m), spirv_(spirv), indexType_(intType(m, indexBits)) {}

const TypeInfo& TypeConverter::add(Type type, Loc loc) {
  TypeInfo& info = infos_.emplace_back();
  static_cast<TypeFacts&>(info) = type.facts();
  info.source = type;
  info.scalar = &info;
  switch (info.kind) {
  case TypeKind::Integer: convertInteger(info, loc); break;
  case TypeKind::Index:
    info.value = indexType_;
    info.isStoredAsIs = true;
    info.storedBits = bitWidth(m_, indexType_);
    break;
  case TypeKind::Float: convertFloat(info, loc); break;
  case TypeKind::Complex: convertLanes(info, 2, loc); break;
  case TypeKind::Vector: convertLanes(info, boundedProduct(info.shape), loc); break;
  case TypeKind::MemRef:
  case TypeKind::Tensor: convertBuffer(info, loc); break;
  case TypeKind::Matrix: convertMatrix(info, loc); break;
  case TypeKind::Spirv:
    info.value = importInto(m_, spirv_.parsed(), spirv_.parseType(info.name, loc));
    info.isStoredAsIs = isPointer(m_, info.value);
    break;
  case TypeKind::Function: break;
  case TypeKind::Other: fail(loc, "the type '{}' has no counterpart in SPIR-V", type.text());
  }
  known_[type] = &info;
  return info;
}

const TypeInfo& TypeConverter::widened(const TypeInfo& type) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the converter owns each of them.
  if (!type.scalar->smallFloat) return type;
  if (const TypeInfo* known = widened_[type.source]) return *known;
  TypeInfo& wide = infos_.emplace_back(type);
  const bool isScalar = type.scalar == &type;
  wide.scalar = isScalar ? &wide : &widened(*type.scalar);
  wide.smallFloat = nullptr;
  wide.width = isScalar ? 32 : 0;
  wide.storedBits = 32 * wide.lanes;
  wide.value = flatType(m_, floatType(m_, 32), wide.lanes);
  wide.isStoredAsIs = true;
  return *(widened_[type.source] = &wide);
}

void TypeConverter::convertInteger(TypeInfo& info, Loc loc) {
  if (info.width == 0 || info.width > kMaxIntegerWidth) {
    fail(loc, "'{}' is not supported: integers have 1 to {} bits", info.source.text(),
         kMaxIntegerWidth);
  }
  info.value = info.width == 1 ? boolType(m_) : intType(m_, info.width);
  setIntegerStorage(info);
}

void TypeConverter::convertFloat(TypeInfo& info, Loc loc) {
  info.smallFloat = findSmallFloat(info.name);
  if (info.smallFloat) {
    hasSmallFloats_ = true;
    convertInteger(info, loc);
    return;
  }
  if (info.name != "bf16" && info.name != "f16" && info.name != "f32" && info.name != "f64") {
    fail(loc, "SPIR-V has no '{}'; use f16, bf16, f32 or f64", info.name);
  }
  info.isStoredAsIs = true;
  info.value = info.name == "bf16" ? bfloat16Type(m_) : floatType(m_, info.width);
  info.storedBits = info.width;
}

void TypeConverter::convertLanes(TypeInfo& info, uint64_t lanes, Loc loc) {
  if (info.isScalable) {
    fail(loc, "SPIR-V has no scalable vectors; give '{}' a fixed length", info.source.text());
  }
  if (lanes > kMaxLanes) {
    fail(loc, "'{}' has more than {} elements; tile the computation", info.source.text(),
         kMaxLanes);
  }
  info.scalar = &convert(info.element, loc);
  if (info.scalar->scalar != info.scalar || info.scalar->storedBits == 0) {
    fail(loc, "the elements of '{}' are not numbers", info.source.text());
  }
  if (lanes * info.scalar->storedBits > UINT32_MAX) {
    fail(loc, "'{}' takes 512 MiB or more; tile the computation", info.source.text());
  }
  info.lanes = static_cast<uint32_t>(lanes);
  hasLargeVectors_ |= info.isLargeVector();
  info.value = flatType(m_, info.scalar->value, lanes);
  info.isStoredAsIs = info.scalar->isStoredAsIs;
  info.storedBits = info.scalar->storedBits * info.lanes;
}

void TypeConverter::convertBuffer(TypeInfo& info, Loc loc) {
  const TypeKind elementKind = info.element.facts().kind;
  const bool holdsBuffers = elementKind == TypeKind::MemRef || elementKind == TypeKind::Tensor;
  if (holdsBuffers || convert(info.element, loc).storedBits == 0) {
    fail(loc, "the elements of '{}' must be numbers or vectors", info.source.text());
  }
  info.contents = &convert(info.element, loc);
  if (boundedProduct(info.shape) > kMaxElements / info.contents->lanes) {
    fail(loc, "'{}' is too large", info.source.text());
  }
}

void TypeConverter::convertMatrix(TypeInfo& info, Loc loc) {
  if (info.shape.size() != 2 || std::ranges::min(info.shape) <= 0 ||
      boundedProduct(info.shape) > kMaxLanes) {
    fail(loc, "'{}' is not a shape of a cooperative matrix", info.source.text());
  }
  using Use = CooperativeMatrixUse;
  const Use use = info.name == "AOp"   ? Use::MatrixAKHR
                  : info.name == "BOp" ? Use::MatrixBKHR
                                       : Use::MatrixAccumulatorKHR;
  const auto number = [&](auto value) { return u32Constant(m_, static_cast<uint32_t>(value)); };
  info.scalar = &convert(info.element, loc);
  info.value = m_.intern(Op::TypeCooperativeMatrixKHR, {},
                         {info.scalar->value, number(Scope::Subgroup), number(info.shape[0]),
                          number(info.shape[1]), number(use)});
}

std::optional<StorageClass> TypeConverter::namedStorage(const TypeInfo& memref, Loc loc) const {
  const Attr space = memref.memorySpace;
  if (!space) return std::nullopt;
  const std::string_view text = space.string();
  const std::optional<StorageClass> storage = space.isInteger() ? numberedStorage(space.integer())
                                              : text.empty()    ? gpuStorage(space.integer())
                                                                : spirvStorage(text);
  if (!storage) {
    fail(loc,
         "the memory space of '{}' is unknown; use #gpu.address_space<...> or "
         "#spirv.storage_class<...>",
         memref.source.text());
  }
  return storage;
}

StorageClass TypeConverter::storageOf(const TypeInfo& memref, StorageClass fallback,
                                      Loc loc) const {
  const StorageClass storage = namedStorage(memref, loc).value_or(fallback);
  switch (storage) {
  case StorageClass::Function:
  case StorageClass::Private:
  case StorageClass::Workgroup:
  case StorageClass::CrossWorkgroup:
  case StorageClass::Uniform:
  case StorageClass::PushConstant:
  case StorageClass::UniformConstant: return storage;
  case StorageClass::Generic: return fallback;
  case StorageClass::StorageBuffer: return StorageClass::CrossWorkgroup;

  default: fail(loc, "a memref of a kernel cannot be in {} storage", spec::nameOf(storage));
  }
}

}  // namespace spirula::from_mlir
