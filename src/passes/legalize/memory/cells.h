// A cell is a scalar that the target can load and store. An access that is not one cell is cut into
// spans, each of which lies in one.
#pragma once

#include <span>

#include "passes/legalize/memory/pieces.h"
#include "passes/legalize/memory/storage.h"

namespace spirula::legalize {

struct Cell {
  Id pointer;
  Id type;
  uint32_t size;
  StorageClass storage;
  uint32_t alignment = 0;  // For the memory operand; zero for none.
};

struct Span {
  uint64_t offset;  // In the access.
  uint32_t size;
  Cell cell;
  Id shift{};  // The number of bits below the span in its cell, as an i32; none for zero.

  bool isWholeCell() const { return size == cell.size; }
};
using Spans = std::vector<Span>;

// Gives the scalar of a type that has the bytes of an access from `offset` on, and else zero.
using ByteSource = FunctionRef<Id(uint64_t offset, uint32_t size, Id type)>;

Pieces loadSpans(Builder& b, std::span<const Span> spans, MemoryAccess hints);
// A part of a shared cell is written atomically, so that no neighbour's write is lost.
void storeSpans(Builder& b, std::span<const Span> spans, ByteSource source, MemoryAccess hints);
void storeSpans(Builder& b, std::span<const Span> spans, const Pieces& pieces, MemoryAccess hints);

// Moves an integer of the cell's width between its low bits and the span's place.
Id shiftIntoSpan(Builder& b, const Span& span, Id bits);
Id shiftOutOfSpan(Builder& b, const Span& span, Id bits);
// Ones where the cell is not the span.
Id maskAroundSpan(Builder& b, const Span& span);

}  // namespace spirula::legalize
