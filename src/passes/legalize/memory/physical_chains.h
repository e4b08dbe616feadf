// Casts and byte offsets of typed pointers, as access chains wherever the pointee has a part there.
#pragma once

#include "ir/builder.h"
#include "target/layout.h"
#include "target/target.h"

namespace spirula::legalize {

class ChainBuilder {
 public:
  ChainBuilder(Builder& builder, const Target& target);

  // While this is set, what is made is an OpSpecConstantOp.
  bool makesConstants = false;

  Id make(Op op, Id type, Operands operands);
  Id cast(Id pointer, Id wanted) {
    return pointee(pointer) == wanted ? pointer : convert(pointer, wanted);
  }
  // `wanted` is the pointee that the result's uses want, or none.
  Id offset(Id pointer, Id index, uint32_t stride, bool inBounds, Id wanted);
  // Whether `offset` would just step over whole pointees by this very index.
  bool stepsDirectly(Id pointer, Id index, uint32_t stride);
  // What the pointer's pointee starts with, below all arrays and structs.
  Id firstLeafOf(Id pointer) const;

 private:
  using Indices = std::vector<Operand>;

  Id pointee(Id pointer) const { return pointeeOf(m_, m_.typeOf(pointer)); }
  Id convert(Id pointer, Id wanted);
  uint64_t sizeOf(Id type);
  Id indexConstant(int64_t value);
  Id scaledIndex(Id index, uint64_t factor);
  Id chain(Id pointer, Id element, const Indices& indices, Id result, bool inBounds);
  Id offsetByConstant(Id pointer, int64_t bytes, bool inBounds, Id wanted);
  Id unitFor(uint64_t bytes, Id wanted);
  Id offsetAddress(Id pointer, Id bytes);

  Builder& b_;
  Module& m_;
  const Target& target_;
  Layout layout_;
  Id word_;
  Id wide_;       // An address's integer type if the target has it, else `word_`.
  Indices path_;  // For a call of `chain`.
  Indices scratch_;
};

}  // namespace spirula::legalize
