// From an offset in an object to the cells that hold the bytes there.
#pragma once

#include <span>

#include "passes/legalize/memory/cells.h"
#include "passes/legalize/memory/object_shape.h"

namespace spirula::legalize {

// `index * scale + constant` bytes into an object. The index is signed, or none if `scale` is zero.
struct Offset {
  Id index;
  uint64_t scale = 0;
  int64_t constant = 0;
};

// The offset in units, rounded down, as an integer of this width.
Id countUnits(Builder& b, Offset offset, uint64_t unit, uint32_t width = 32);

struct Place {
  Id variable;
  const Shape& shape;
  Offset offset;
  Congruence known;
};

// A pointer to the element at the place, or none if the place is not known to start one.
Id elementAt(Builder& b, const Place& place);
// The spans of the given ranges, which count from the place.
Spans spansAt(Builder& b, const Place& place, std::span<const Piece> ranges);

}  // namespace spirula::legalize
