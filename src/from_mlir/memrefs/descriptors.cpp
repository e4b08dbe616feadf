#include "from_mlir/memrefs/descriptors.h"

#include <algorithm>
#include <bit>

#include "analysis/integer_facts.h"
#include "from_mlir/memrefs/affine_maps.h"
#include "from_mlir/ops/large_vectors.h"

namespace spirula::from_mlir {
namespace {

constexpr uint64_t kMaxAllocationBytes = uint64_t{1} << 31;
// A larger bound comes from the width of a type, and not from the size of a tile.
constexpr int64_t kMaxVaryingSize = 1 << 20;
constexpr int kBoundSteps = 256;

template <typename Descriptor>
auto& fieldOf(Descriptor& memref, LayoutField field) {
  if (field.kind == LayoutField::Kind::Offset) return memref.offset;
  return (field.kind == LayoutField::Kind::Size ? memref.sizes : memref.strides)[field.dimension];
}

Id passedType(Lowering& l, const TypeInfo& type) {
  if (!type.value) {
    fail(l.loc, "a value of type '{}' cannot be passed on: SPIR-V has no function pointers",
         type.source.text());
  }
  return type.value;
}

uint64_t allocatedElements(Lowering& l, const TypeInfo& type, const MemRef& memref) {
  const auto largest = [&](Id field) {
    const int64_t bound = integerFactsOf(l.m, field, kBoundSteps, Overflow::Excluded).high;
    if (bound >= kMaxVaryingSize && !isFixedConstant(l.m, field)) {
      fail(l.loc, "a kernel cannot allocate '{}' with a size known only at run time; {}",
           type.source.text(), "bound it with 'affine.min', or pass the memory in");
    }
    return std::clamp(static_cast<double>(bound), 0.0, 8.0 * kMaxAllocationBytes);
  };
  double span = largest(memref.offset) + 1;
  const std::vector<Id>& sizes = memref.layout ? memref.extents : memref.sizes;
  for (size_t i = sizes.size(); i-- > 0;) {
    // In row-major order, a stride is the span of the dimensions after it.
    const double stride = type.isIdentity ? span : largest(memref.strides[i]);
    span =
        std::min(span + std::max(largest(sizes[i]) - 1, 0.0) * stride, 8.0 * kMaxAllocationBytes);
  }
  if (span * type.contents->storedBits / 8 > kMaxAllocationBytes) {
    fail(l.loc, "'{}' is too large to allocate in a kernel", type.source.text());
  }
  return static_cast<uint64_t>(span);
}

}  // namespace

std::vector<Id> rowMajorStrides(Lowering& l, const std::vector<Id>& sizes) {
  std::vector<Id> strides(sizes.size());
  for (size_t i = sizes.size(); i-- > 0;) {
    strides[i] = i + 1 == sizes.size() ? l.index(1) : l.multiply(strides[i + 1], sizes[i + 1]);
  }
  return strides;
}

std::vector<LayoutField> layoutFields(const TypeInfo& type) {
  std::vector<LayoutField> fields;
  for (size_t i = 0; i < type.shape.size(); ++i) {
    if (type.shape[i] == kDynamic) fields.push_back({LayoutField::Kind::Size, i});
  }
  for (size_t i = 0; i < type.strides.size(); ++i) {
    if (type.strides[i] == kDynamic) fields.push_back({LayoutField::Kind::Stride, i});
  }
  if (type.offset == kDynamic) fields.push_back({LayoutField::Kind::Offset, 0});
  return fields;
}

MemRef describe(Lowering& l, const TypeInfo& type, Id pointer, Ids fields) {
  size_t next = 0;
  const auto take = [&](int64_t number) {
    if (number != kDynamic) return l.index(number);
    if (next == fields.size()) fail(l.loc, "'{}' must have a static layout", type.source.text());
    return fields[next++];
  };
  MemRef memref{.element = type.contents, .pointer = pointer, .isRanked = type.isRanked};
  for (const int64_t size : type.shape) memref.sizes.push_back(take(size));
  for (const int64_t stride : type.strides) memref.strides.push_back(take(stride));
  if (type.isIdentity) memref.strides = rowMajorStrides(l, memref.sizes);
  memref.offset = take(type.offset);
  if (!type.isMapped()) return memref;
  memref.layout = &type.layout;
  memref.symbols.assign(fields.begin() + static_cast<ptrdiff_t>(next), fields.end());
  if (memref.symbols.size() != type.layout.inputCount - type.layout.dimensionCount) {
    fail(l.loc, "'{}' cannot be passed on: only its allocation knows the layout's symbols",
         type.source.text());
  }
  memref.extents = extentsOf(l, type, memref);
  return memref;
}

size_t fieldCount(const TypeInfo& type) {
  return type.isBuffer() ? 1 + layoutFields(type).size() : 1;
}

void appendFields(Lowering& l, const TypeInfo& type, Lowered value, std::vector<Id>& fields) {
  if (!type.isBuffer()) {
    passedType(l, type);
    fields.push_back(value.elements ? flatten(l, type, value) : value.id);
    return;
  }
  fields.push_back(value.memref->pointer);
  for (const LayoutField field : layoutFields(type))
    fields.push_back(fieldOf(*value.memref, field));
}

void appendFieldTypes(Lowering& l, const TypeInfo& type, StorageClass storage,
                      std::vector<Id>& types) {
  types.push_back(type.isBuffer() ? untypedPointerType(l.m, storage) : passedType(l, type));
  types.insert(types.end(), fieldCount(type) - 1, l.module.types.indexType());
}

Lowered takeFields(Lowering& l, const TypeInfo& type, std::span<const Id>& fields, Id allocation) {
  const std::span<const Id> own = fields.first(fieldCount(type));
  fields = fields.subspan(own.size());
  if (!type.isBuffer()) return own[0];
  MemRef memref = describe(l, type, own[0], own.subspan(1));
  memref.allocation = allocation;
  return l.keep(std::move(memref));
}

Lowered poison(Lowering& l, const TypeInfo& type) {
  const StorageClass storage = l.module.types.storageOf(type, StorageClass::CrossWorkgroup, l.loc);
  std::vector<Id> fields;
  appendFieldTypes(l, type, storage, fields);
  for (Id& field : fields) field = undefValue(l.m, field);
  std::span<const Id> rest = fields;
  return takeFields(l, type, rest);
}

Id genericCast(Lowering& l, Id pointer) {
  const StorageClass storage = storageOf(l.m, l.typeOf(pointer));
  const Id generic = untypedPointerType(l.m, StorageClass::Generic);
  if (storage == StorageClass::Generic)
    return l.m.create(Op::CopyObject, generic, {pointer}, l.loc);
  if (storage != StorageClass::Function && storage != StorageClass::Workgroup &&
      storage != StorageClass::CrossWorkgroup) {
    fail(l.loc, "a memref cannot be in {} storage on one path and elsewhere on another",
         spec::nameOf(storage));
  }
  return l.m.create(Op::PtrCastToGeneric, generic, {pointer}, l.loc);
}

void alignVariable(Module& m, Id variable, const TypeInfo& type, uint64_t alignment) {
  constexpr uint64_t kLargestScalar = 8, kPage = 4096;
  // `memref.view` may put any type in bytes.
  if (type.contents->storedBits == 8) alignment = std::max(alignment, kLargestScalar);
  if (alignment <= type.contents->storedBits / 8) return;
  decorate(m, variable, Decoration::Alignment,
           {static_cast<uint32_t>(std::bit_floor(std::min(alignment, kPage)))});
}

MemRef allocate(Lowering& l, const TypeInfo& type, StorageClass storage, Ids fields,
                uint64_t alignment) {
  MemRef memref = describe(l, type, {}, fields);
  const Units units = unitsFor(l.m, *type.contents, allocatedElements(l, type, memref));
  const Id array = arrayType(l.m, units.type, units.length);
  if (l.module.types.namedStorage(type, l.loc) == StorageClass::Workgroup)
    storage = StorageClass::Workgroup;
  if (storage == StorageClass::Workgroup) {
    memref.pointer = addGlobalVariable(l.m, array, storage, {}, l.loc);
  } else {
    memref.pointer = l.localVariable(array);
  }
  alignVariable(l.m, memref.pointer, type, alignment);
  memref.allocation = memref.pointer;
  return memref;
}

}  // namespace spirula::from_mlir
