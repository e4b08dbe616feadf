// Reading and writing the elements of memrefs.
#pragma once

#include "emit/expand.h"
#include "from_mlir/lowering/lowering.h"

namespace spirula::from_mlir {

// The element that is `index` elements past `pointer`.
struct Place {
  const TypeInfo* element;
  Id pointer;
  Id index;
  uint32_t alignment = 0;  // What the source promises, if anything.
  // In a memref whose layout has no strides, the way to the neighbours is through the indices.
  const MemRef* mapped = nullptr;
  Id rowMajorIndex{};
};

Place placeOf(Lowering& l, const MemRef& memref, Ids indices);
// From the memref at operand `at` and the indices that follow it.
Place placeOfOperands(Lowering& l, Operation op, size_t at);
Place advance(Lowering& l, const Place& place, Id elements);
// Fails for an element that shares its byte.
Id addressOf(Lowering& l, const Place& place);

// Between a flat value and the type that it has in memory.
Id toStored(Lowering& l, const TypeInfo& scalar, Id value);
Id fromStored(Lowering& l, const TypeInfo& scalar, Id stored);

// These move `lanes` consecutive scalars, or all of the value's, as one flat value.
Id loadLanes(Lowering& l, const Place& place, uint32_t lanes);
void storeLanes(Lowering& l, const Place& place, Id value);
inline Id loadElement(Lowering& l, const Place& place) {
  return loadLanes(l, place, place.element->lanes);
}

// These return the old value.
Id updateAtomically(Lowering& l, const Place& place, FunctionRef<Id(Id old)> update);
// Without a `kind`, the value replaces the old one.
Id combineAtomically(Lowering& l, const Place& place, std::optional<expand::Combine> kind,
                     Id value);

}  // namespace spirula::from_mlir
