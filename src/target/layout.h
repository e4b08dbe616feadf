// Sizes, alignments, offsets and strides of types, under each set of rules.
#pragma once

#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula {

enum class LayoutRules : uint8_t {
  Std140,
  Std430,
  Relaxed,  // Std430, but a vector needs only its component's alignment if it does not straddle.
  Scalar,
  OpenClC,  // Also the layout of all pre-legal memory.
};

// Offset, ArrayStride, MatrixStride and CPacked decorations win over the rules. Results are kept,
// so make one for a pass.
class Layout {
 public:
  explicit Layout(const Module& m, LayoutRules rules = LayoutRules::OpenClC)
      : m_(m), rules_(rules) {}

  // A bool has one byte. A runtime array has none; a specializable one has its default length.
  // Handles, such as images and events, have the size of a pointer.
  uint64_t sizeOf(Id type) { return entry(type).size; }
  uint32_t alignmentOf(Id type) { return entry(type).alignment; }
  // From one part of an array, vector or matrix to the next.
  uint64_t strideOf(Id type) { return entry(type).stride; }
  // Of a struct's member, or a part of any other composite.
  uint64_t offsetOf(Id type, uint64_t index);
  // The last part that starts at or before `offset`.
  uint64_t partAt(Id type, uint64_t offset);

 private:
  struct Entry {
    uint64_t size = 0;
    uint64_t stride = 0;
    uint32_t alignment = 1;
    uint32_t firstOffset = 0;  // Where a struct's offsets start in `offsets_`.
  };

  Entry entry(Id type);
  Entry compute(Id type);
  Entry computeStruct(Id type);
  Entry computeSequence(Entry element, uint64_t count, uint64_t givenStride) const;
  Entry computeVector(Entry component, uint32_t count) const;
  Entry computeMember(Id type, const Inst* matrixStride, bool rowMajor);

  const Module& m_;
  LayoutRules rules_;
  // Apart, since a table of whole entries would be mostly gaps, and fall out of the cache.
  IdHashMap<uint32_t> indices_;
  std::vector<Entry> entries_;
  std::vector<uint64_t> offsets_;
};

}  // namespace spirula
