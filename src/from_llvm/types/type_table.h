// LLVM's types as the IR's, each made when it is first used.
#pragma once

#include <optional>
#include <vector>

#include "from_llvm/bitcode/bitcode.h"
#include "from_llvm/types/data_layout.h"

namespace spirula::from_llvm {

inline constexpr uint64_t kMaxIntegerWidth = 4096;
inline constexpr uint64_t kMaxLanes = 4096;

struct Signature {
  Id result;
  std::vector<Id> parameters;  // None for `metadata`.
  bool isVariadic = false;

  bool operator==(const Signature&) const = default;
};

// Of a shader. A buffer's handle is a pointer, and an image's one of OpenCL's, so neither says
// this.
struct ResourceType {
  Id contents{};  // Of a buffer, or one channel of an image. None if the type is no resource's.
  bool isWritable = false;
  bool isUnsigned = false;
  uint32_t channels = 4;
};

class TypeTable {
 public:
  TypeTable(Module& m, const Bitcode& bitcode, DataLayout& layout, bool keepNames);

  // Refuses `void`, function types and the like, which no value has.
  Id valueType(uint64_t index) {
    return index < types_.size() && types_[index] ? types_[index] : convert(index, 0);
  }
  const Signature& signature(uint64_t index) {
    const bool isKnown = index < signatures_.size() && signatures_[index].result;
    return isKnown ? signatures_[index] : convertSignature(index);
  }
  Id pointerType(uint64_t addressSpace);
  // What a typed pointer points to. None for an opaque pointer or a pointee without a size.
  Id declaredPointee(uint64_t index);

  // On a GPU, pointers to private and workgroup memory may have 32 bits among others of 64. Here
  // they have 64 too, so nothing may depend on their size.
  bool hasShortPointers() const { return !shortPointers_.empty(); }
  void refuseShortPointer(Id type) const;

  ResourceType resourceType(uint64_t index);
  // Of the members of a constant buffer, without those that are padding. As clang counts when it
  // pads them, a vector of 3 has no fourth lane.
  std::vector<uint64_t> memberOffsets(uint64_t buffer);

 private:
  const Signature& convertSignature(uint64_t index);
  Id convert(uint64_t index, uint32_t depth);
  Id convertRecord(uint64_t index, uint32_t depth);
  Id convertVector(Record record, uint32_t depth);
  Id convertStruct(uint64_t index, uint32_t depth);
  Id convertTypedPointer(Record record);
  Id convertTargetType(uint64_t index, uint32_t depth);
  Id convertShaderType(uint64_t index, Ids types, ListRef<uint32_t> integers);
  Id convertOrVoid(uint64_t index, uint32_t depth);

  Module& m_;
  const Bitcode& bitcode_;
  DataLayout& layout_;
  bool keepNames_;
  // A module-level variable cannot have `Function` storage. If one is in address space 0, all of
  // that space's pointers are generic; but each invocation of a shader has its own.
  bool defaultSpaceIsGeneric_;
  std::vector<Id> shortPointers_;
  std::vector<Id> types_;
  std::vector<Signature> signatures_;
};

// Whether the symbol is a variable that takes up memory on the device.
bool isDeviceVariable(const Symbol& symbol);

[[noreturn]] void refuseType(const Module& m, Id value, Id expected);
// Refuses a value of any other type.
inline void expectType(const Module& m, Id value, Id type) {
  if (m.typeOf(value) != type) refuseType(m, value, type);
}

}  // namespace spirula::from_llvm
