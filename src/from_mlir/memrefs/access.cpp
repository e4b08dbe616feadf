#include "from_mlir/memrefs/access.h"

#include <algorithm>

#include "from_mlir/memrefs/affine_maps.h"
#include "from_mlir/types/lanes.h"

namespace spirula::from_mlir {
namespace {

using expand::Combine;

StorageClass storageAt(Lowering& l, const Place& place) {
  return storageOf(l.m, l.typeOf(place.pointer));
}

bool isShared(Lowering& l, const Place& place) {
  const StorageClass storage = storageAt(l, place);
  return storage != StorageClass::Function && storage != StorageClass::Private;
}

void requireWritable(Lowering& l, const Place& place) {
  if (storageAt(l, place) == StorageClass::UniformConstant) {
    fail(l.loc, "this writes to a memref that is constant");
  }
}

uint32_t alignmentAt(const Place& place, uint32_t lanes) {
  // Only a complex number is aligned as a whole; a vector may be a view of scalars.
  const TypeInfo& element = *place.element;
  const bool isNatural = lanes == 1 || element.kind == TypeKind::Complex;
  if (isNatural && element.scalar->storedBits <= 64) return 0;
  return std::max(place.alignment, std::min(element.scalar->storedBits / 8, 8U));
}

Id scopeAt(Lowering& l, const Place& place) {
  const bool isLocal = storageAt(l, place) == StorageClass::Workgroup;
  return u32Constant(l.m, static_cast<uint32_t>(isLocal ? Scope::Workgroup : Scope::Device));
}

// MLIR's atomics acquire and release.
Id orderingAt(Lowering& l, const Place& place) {
  const bool isLocal = storageAt(l, place) == StorageClass::Workgroup;
  const MemorySemantics memory =
      isLocal ? MemorySemantics::WorkgroupMemory : MemorySemantics::CrossWorkgroupMemory;
  return u32Constant(l.m, static_cast<uint32_t>(MemorySemantics::AcquireRelease | memory));
}

// A scalar of two or four bits. The first in a byte has the lowest bits.
class BitField {
 public:
  BitField(Lowering& l, const Place& place, uint32_t lane)
      : l_(l), scalar_(*place.element->scalar), byte_(intType(l.m, 8)) {
    const Id number = l.add(l.multiply(place.index, l.index(place.element->lanes)), l.index(lane));
    const int64_t perByte = 8 / scalar_.storedBits;
    const Id byteIndex = l.binary(Op::ShiftRightArithmetic, number, perByte / 2);
    address = l.offsetPointer(place.pointer, byteIndex, 1);
    const Id slot = l.intCast(l.binary(Op::BitwiseAnd, number, perByte - 1), byte_);
    shift_ = l.binary(Op::IMul, slot, int64_t{scalar_.storedBits});
  }

  Id read(Id byte) const {
    return l_.intCast(l_.binary(Op::ShiftRightLogical, byte, shift_), scalar_.value);
  }
  Id replace(Id byte, Id value) const {
    const Id changed = l_.intCast(l_.binary(Op::BitwiseXor, read(byte), value), byte_);
    return l_.binary(Op::BitwiseXor, byte, l_.binary(Op::ShiftLeftLogical, changed, shift_));
  }

  Id address;

 private:
  Lowering& l_;
  const TypeInfo& scalar_;
  Id byte_;
  Id shift_;
};

Id updateStored(Lowering& l, const Place& place, Id address, Id ordering,
                FunctionRef<Id(Id old)> update) {
  const Id type = storedType(l.m, *place.element->scalar);
  if (isShared(l, place)) {
    return expand::atomicUpdate(l, type, address, scopeAt(l, place), ordering, update);
  }
  const Id old = l.load(type, address);
  l.store(address, update(old));
  return old;
}

std::optional<Op> nativeAtomic(Lowering& l, std::optional<Combine> kind, Id type) {
  if (!kind) return Op::AtomicExchange;
  switch (*kind) {
  case Combine::Add: return isFloat(l.m, type) ? Op::AtomicFAddEXT : Op::AtomicIAdd;
  case Combine::And: return Op::AtomicAnd;
  case Combine::Or: return Op::AtomicOr;
  case Combine::Xor: return Op::AtomicXor;
  case Combine::SignedMin: return Op::AtomicSMin;
  case Combine::SignedMax: return Op::AtomicSMax;
  case Combine::UnsignedMin: return Op::AtomicUMin;
  case Combine::UnsignedMax: return Op::AtomicUMax;
  default: return std::nullopt;
  }
}

}  // namespace

Place placeOf(Lowering& l, const MemRef& memref, Ids indices) {
  assert(indices.size() == memref.strides.size());
  Id index = memref.offset;
  for (size_t i = 0; i < indices.size(); ++i) {
    index = l.add(index, l.multiply(indices[i], memref.strides[i]));
  }
  if (!memref.layout) return {memref.element, memref.pointer, index};
  return {memref.element, memref.pointer, mappedIndex(l, memref, indices), 0, &memref, index};
}

Place placeOfOperands(Lowering& l, Operation op, size_t at) {
  const MemRef& memref = l.rankedMemRef(op, at);
  const size_t rank = memref.sizes.size();
  if (op.operandCount() <= at + rank) fail(l.loc, "'{}' needs {} indices", op.name(), rank);
  if (memref.layout) return placeOf(l, memref, l.operands(op, at + 1, rank));
  Id index = memref.offset;
  for (size_t i = 0; i < rank; ++i) {
    index = l.add(index, l.multiply(l.operand(op, at + 1 + i), memref.strides[i]));
  }
  return {memref.element, memref.pointer, index};
}

Place advance(Lowering& l, const Place& place, Id elements) {
  if (place.mapped && constantBits(l.m, elements) == 0U) return place;
  if (place.mapped) {
    Id rest = l.add(place.rowMajorIndex, elements);
    std::vector<Id> indices(place.mapped->sizes.size());
    for (size_t i = indices.size(); i-- > 0;) {
      indices[i] = i == 0 ? rest : l.binary(Op::UMod, rest, place.mapped->sizes[i]);
      if (i != 0) rest = l.binary(Op::UDiv, rest, place.mapped->sizes[i]);
    }
    return placeOf(l, *place.mapped, indices);
  }
  const Id index = l.add(place.index, elements);
  return {place.element, place.pointer, index, index == place.index ? place.alignment : 0};
}

Id addressOf(Lowering& l, const Place& place) {
  if (constantBits(l.m, place.index) == 0U) return place.pointer;
  if (place.element->storedBits % 8 != 0) {
    fail(l.loc, "an element of type '{}' has no address of its own", place.element->source.text());
  }
  return l.offsetPointer(place.pointer, place.index, place.element->storedBits / 8);
}

Id toStored(Lowering& l, const TypeInfo& scalar, Id value) {
  if (scalar.isStoredAsIs) return value;

  return l.intCast(value, withScalar(l.m, l.typeOf(value), storedType(l.m, scalar)));
}

Id fromStored(Lowering& l, const TypeInfo& scalar, Id stored) {
  if (scalar.isStoredAsIs) return stored;
  if (scalar.width == 1) return l.compare(Op::INotEqual, stored, 0);
  return l.intCast(stored, withScalar(l.m, l.typeOf(stored), scalar.value));
}

Id loadLanes(Lowering& l, const Place& place, uint32_t lanes) {
  const TypeInfo& scalar = *place.element->scalar;
  if (!scalar.isSubByte()) {
    const Id type = flatType(l.m, storedType(l.m, scalar), lanes);
    return fromStored(l, scalar, l.load(type, addressOf(l, place), alignmentAt(place, lanes)));
  }
  std::vector<Id> parts;
  for (uint32_t lane = 0; lane < lanes; ++lane) {
    const BitField field(l, place, lane);
    parts.push_back(field.read(l.load(storedType(l.m, scalar), field.address)));
  }
  return fromLanes(l, parts);
}

void storeLanes(Lowering& l, const Place& place, Id value) {
  requireWritable(l, place);
  const TypeInfo& scalar = *place.element->scalar;
  const uint32_t lanes = laneCount(l.m, l.typeOf(value));
  if (!scalar.isSubByte()) {
    const Id address = addressOf(l, place);
    l.store(address, toStored(l, scalar, value), alignmentAt(place, lanes));
    return;
  }
  // Another invocation may be writing the rest of the byte.
  for (uint32_t lane = 0; lane < lanes; ++lane) {
    const BitField field(l, place, lane);
    const Id part = laneOf(l, value, lane);
    updateStored(l, place, field.address, u32Constant(l.m, 0),
                 [&](Id byte) { return field.replace(byte, part); });
  }
}

Id updateAtomically(Lowering& l, const Place& place, FunctionRef<Id(Id old)> update) {
  requireWritable(l, place);
  const TypeInfo& scalar = *place.element;
  if (scalar.lanes != 1 || scalar.storedBits > 64) {
    fail(l.loc, "an atomic operation cannot work on '{}'", scalar.source.text());
  }
  const Id ordering = orderingAt(l, place);
  if (scalar.isSubByte()) {
    const BitField field(l, place, 0);
    return field.read(updateStored(l, place, field.address, ordering, [&](Id byte) {
      return field.replace(byte, update(field.read(byte)));
    }));
  }
  const Id old = updateStored(l, place, addressOf(l, place), ordering, [&](Id stored) {
    return toStored(l, scalar, update(fromStored(l, scalar, stored)));
  });
  return fromStored(l, scalar, old);
}

Id combineAtomically(Lowering& l, const Place& place, std::optional<Combine> kind, Id value) {
  const TypeInfo& scalar = *place.element;
  const std::optional<Op> native = nativeAtomic(l, kind, scalar.value);
  if (!native || !scalar.isStoredAsIs || scalar.storedBits > 64 || !isShared(l, place)) {
    return updateAtomically(
        l, place, [&](Id old) { return kind ? expand::combine(l, *kind, old, value) : value; });
  }
  requireWritable(l, place);
  return l.emit(*native, scalar.value,
                {addressOf(l, place), scopeAt(l, place), orderingAt(l, place), value});
}

}  // namespace spirula::from_mlir
