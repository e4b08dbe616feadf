// Making memrefs, and taking values apart into the fields that cross a call or a branch.
#pragma once

#include <vector>

#include "from_mlir/lowering/lowering.h"
#include "ir/kernel_interface.h"

namespace spirula::from_mlir {

std::vector<Id> rowMajorStrides(Lowering& l, const std::vector<Id>& sizes);

// The numbers that a memref's type leaves open, in the order in which they are passed: sizes, then
// strides, then the offset. A row-major type has only sizes.
struct LayoutField {
  using Kind = Derivation::Kind;
  Kind kind;
  size_t dimension;
};
std::vector<LayoutField> layoutFields(const TypeInfo& type);

// `fields` has a value for each of `layoutFields`, and then for each symbol of a mapped layout.
MemRef describe(Lowering& l, const TypeInfo& type, Id pointer, Ids fields = {});

// A value is one field. A memref is its pointer and its layout fields.
size_t fieldCount(const TypeInfo& type);
void appendFields(Lowering& l, const TypeInfo& type, Lowered value, std::vector<Id>& fields);
void appendFieldTypes(Lowering& l, const TypeInfo& type, StorageClass storage,
                      std::vector<Id>& types);
// Takes its fields from the front of the list.
Lowered takeFields(Lowering& l, const TypeInfo& type, std::span<const Id>& fields,
                   Id allocation = {});

Lowered poison(Lowering& l, const TypeInfo& type);

// A cast, in no block yet, of a pointer to the storage class that covers the others.
Id genericCast(Lowering& l, Id pointer);

// `alignment` is what the source asks for, or zero.
void alignVariable(Module& m, Id variable, const TypeInfo& type, uint64_t alignment);
// A new variable for a memref of the given sizes, which must have upper bounds. It is in
// `storage` unless the type names workgroup memory.
MemRef allocate(Lowering& l, const TypeInfo& type, StorageClass storage, Ids fields = {},
                uint64_t alignment = 0);

}  // namespace spirula::from_mlir
