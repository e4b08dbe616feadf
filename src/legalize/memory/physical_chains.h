// Casts and byte offsets of typed pointers, as access chains wherever the pointee has a part there.
#pragma once

#include "ir/builder.h"
#include "target/layout.h"
#include "target/target.h"

namespace spirula::legalize {

class ChainBuilder {
 public:
  ChainBuilder(Builder& builder, const Target& target)
      : b_(builder), m_(builder.m), target_(target), layout_(builder.m) {}

  // While this is set, what is made is an OpSpecConstantOp.
  bool makesConstants = false;

  Id make(Op op, Id type, Operands operands);
  Id cast(Id pointer, Id pointee);
  // `wanted` is the pointee that the result's uses want, or none.
  Id offset(Id pointer, Id index, uint32_t stride, bool inBounds, Id wanted);
  // What the pointer's pointee starts with, below all arrays and structs.
  Id firstLeafOf(Id pointer) const;

 private:
  using Indices = std::vector<Operand>;

  Id pointee(Id pointer) const { return pointeeOf(m_, m_.typeOf(pointer)); }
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
  Indices scratch_;
};

}  // namespace spirula::legalize
