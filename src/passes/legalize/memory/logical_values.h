// What a shader's pointers are at run time.
//
// A pointer becomes up to two integers: an index, which counts the varying part of its offset, and
// a tag, which says which object it points into if that is not known. Where a pointer must be one
// value (in memory, in a struct, as an integer), it is an address: the tag above the offset in
// bytes. Device memory is one more object, with null's tag of zero, so its offsets are the device's
// own addresses.
#pragma once

#include "ir/rewriter.h"
#include "passes/legalize/memory/logical_addresses.h"
#include "passes/legalize/memory/specialize.h"

namespace spirula::legalize {

class PointerValues : public Rewriter {
 protected:
  // What a pointer is at run time. Either may be none.
  struct Value {
    Id index, tag;
  };

  // Specializes the module's functions, and traces its pointers.
  PointerValues(Module& module, const Target& target);

  Value& valueOf(Id pointer) { return values_[trace_.derivationIndices.get(pointer)]; }
  bool isTraced(Id value) const { return trace_.derivationIndices.get(value) != 0; }
  // Objects get their tags when they first need one, which keeps them few.
  uint32_t tagOf(ObjectIndex object);
  Id tagValue(Id pointer);
  uint32_t indexWidth(Id pointer) const { return trace_.needsWholeOffset(pointer) ? 64 : 32; }
  Offset offsetOf(Id pointer);
  // The pointer as a value of another, whose origin has all that this one's has.
  Value convertFor(Id pointer, Id merged);
  Id addressOf(Id pointer, Id type);
  void recover(Id pointer, Id address);
  // The value with addresses in place of its pointers.
  Id plainValue(Id value);

  void visitOffset(Id id);
  void visitSelect(Id id);
  void visitCheckedCast(Id id);
  Id visitMemorySemantics(Id pointer);
  Id visitEquality(const Inst& inst);
  // The difference or order of two addresses in one object needs only the offsets. None otherwise.
  Id visitAddressArithmetic(const Inst& inst);

  const Target& target_;
  Id word_, addressType_;
  PointerTypeMap types_;
  SpecializedCalls calls_;
  PointerTrace trace_;

 private:
  // Two offsets as signed numbers of one type and one unit.
  struct Comparable {
    Id left, right;
    uint64_t unit;
  };

  PointerTrace traceForAccesses();
  void tagHostVariables();
  void checkTagsFit() const;
  Id plainConstant(Id constant);
  // Whether the pointer points into an object that a pointer of that storage class could.
  Id pointsInto(Id pointer, StorageClass storage);
  // A word will do if both stay near their objects, and the unit counts any buffer's size.
  Comparable comparableOffsets(Id left, Id right);
  uint32_t offsetBits() const;

  std::vector<uint32_t> tags_;  // For each object.
  uint32_t tagCount_ = 0;
  std::vector<Value> values_;  // For each derivation.
};

}  // namespace spirula::legalize
