// Pre-legal memory seen as scalars and vectors, and values seen as their bytes.
#pragma once

#include "ir/builder.h"
#include "target/layout.h"

namespace spirula::opt {

// A scalar or a vector at an offset in bytes.
struct Part {
  uint32_t offset;
  Id type;
};

class MemoryParts {
 public:
  explicit MemoryParts(Builder& builder) : b_(builder), m_(builder.m), layout_(builder.m) {}

  Layout& layout() { return layout_; }
  // How many bytes a load of a scalar or a vector reads.
  uint32_t sizeOf(Id type);
  // Whether its bytes can be read as another type's.
  bool hasBytes(Id type) const;

  // Visits the parts of any type, in order.
  void forEachPart(Id type, uint32_t offset, FunctionRef<void(Part)> visit);
  // Covers a range of bytes with the parts of `type` that lie in it, and the rest with integers.
  // Arrays of bytes count as the rest if `byWords`.
  void cover(Id type, uint32_t begin, uint32_t end, bool byWords, std::vector<Part>& parts);

  // A value of any type from its parts, and the reverse.
  Id gather(Id type, uint32_t offset, FunctionRef<Id(Part)> read);
  void scatter(Id value, uint32_t offset, FunctionRef<void(Part, Id)> write);

  // The value of `type` with the same bytes. The sizes must agree.
  Id reinterpret(Id value, Id type);
  Id bytesType(uint32_t size) { return intType(m_, 8 * size); }
  // The value of `type` with `byte` in each of its bytes.
  Id repeatByte(Id byte, Id type);

 private:
  void forEachPartWithin(Part whole, uint32_t begin, uint32_t end, FunctionRef<void(Part)> visit);
  uint32_t offsetOf(Id type, uint32_t index) {
    return static_cast<uint32_t>(layout_.offsetOf(type, index));
  }
  uint32_t countOf(Id type) const { return static_cast<uint32_t>(partCount(m_, type).value_or(0)); }

  Builder& b_;
  Module& m_;
  Layout layout_;
};

}  // namespace spirula::opt
