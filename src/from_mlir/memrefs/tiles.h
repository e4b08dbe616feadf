// Moving a vector of any rank from and to memory, where some elements may be left out.
#pragma once

#include "from_mlir/memrefs/access.h"
#include "from_mlir/types/lanes.h"

namespace spirula::from_mlir {

struct Tile {
  Place origin;
  Shape shape{};  // In elements of the memref.
  std::vector<Id> strides{};
  // For each dimension, how many elements exist from the origin on; none if all of them do.
  std::vector<Id> limits{};
  Id mask{};  // Of the same shape, or none.
};

// The tile of `vector` over the memref's last dimensions.
Tile trailingTile(Lowering& l, const MemRef& memref, const Place& origin, const TypeInfo& vector);

// `fallback` gives the value of an element that is left out, by its number.
Id readTile(Lowering& l, const Tile& tile, FunctionRef<Id(uint32_t)> fallback);
Id readTile(Lowering& l, const Tile& tile);
void writeTile(Lowering& l, const Tile& tile, Id value);

// Accesses under a condition, without a branch where it is a constant.
Id readIf(Lowering& l, Id condition, FunctionRef<Id()> read, FunctionRef<Id()> fallback);
void writeIf(Lowering& l, Id condition, FunctionRef<void()> write);

}  // namespace spirula::from_mlir
