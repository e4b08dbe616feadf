// Values seen as bytes: taking one apart into scalars at offsets, and putting any range of those
// bytes together as another. All targets are little-endian.
#pragma once

#include <span>
#include <vector>

#include "ir/builder.h"
#include "target/layout.h"

namespace spirula::legalize {

// `size` bytes at `offset`, which are the low bytes of a scalar.
struct Piece {
  uint64_t offset;
  uint32_t size;
  Id type;
  Id value{};

  uint64_t end() const { return offset + size; }
};
using Pieces = std::vector<Piece>;

inline bool isNumber(const Module& m, Id type) {
  return isInt(m, type) || isFloat(m, type) || isBool(m, type);
}

// The bytes that a load or store of the type touches, up to its last scalar or its padding.
uint64_t accessSize(const Module& m, Layout& layout, Id type);

// The scalars of a type, in order and without values.
Pieces scalarsOfType(const Module& m, Layout& layout, Id type, Loc loc);
Pieces splitValue(Builder& b, Layout& layout, Id value);
// The same for a constant. Parts that are null or undefined are left out.
Pieces splitConstant(Module& m, Layout& layout, Id constant);
// The value of any type that has these bytes.
Id joinPieces(Builder& b, Layout& layout, Id type, std::span<const Piece> pieces);

// A range of the bytes as a scalar. If the type is wider than the range, the rest is zero.
Id slicePieces(Builder& b, std::span<const Piece> pieces, uint64_t offset, uint32_t size, Id type);
// The constant of a type that has the bytes of these constants, and zero where there are none.
Id packConstant(Module& m, Layout& layout, Id type, std::span<const Piece> pieces, Loc loc);

// A scalar as an integer of its own width, and back. `fromBits` takes any integer that is as wide.
Id toBits(Builder& b, Id value);
Id fromBits(Builder& b, Id bits, Id type);

}  // namespace spirula::legalize
