// MLIR's types as pre-legal ones.
#pragma once

#include <deque>
#include <optional>

#include "from_mlir/input/handle_map.h"
#include "from_mlir/input/view.h"
#include "ir/module.h"
#include "ir/types.h"

namespace spirula::from_mlir {

class SpirvText;
struct SmallFloat;

inline constexpr uint32_t kDefaultIndexBits = 64;
// Ops on vectors up to this size are unrolled, and those on larger ones become loops.
inline constexpr uint32_t kMaxUnrolledLanes = 512;

// A vector of any rank is one flat vector in row-major order, or a scalar if it has one lane.
// A complex number is a vector of two.
struct TypeInfo : TypeFacts {
  Type source;
  Id value;                          // None for a memref, a tensor or a function.
  bool isStoredAsIs = false;         // Whether memory holds `value`; see `storedType`.
  const TypeInfo* scalar = nullptr;  // Of one lane; itself for a scalar.
  uint32_t lanes = 1;
  uint32_t storedBits = 0;  // From one element of a memref to the next; zero if it cannot be one.
  const TypeInfo* contents = nullptr;      // The element of a memref or tensor.
  const SmallFloat* smallFloat = nullptr;  // Set for a float that is kept as its bits.

  bool isBuffer() const { return contents != nullptr; }
  bool isLargeVector() const { return lanes > kMaxUnrolledLanes; }
  bool isSubByte() const { return scalar->storedBits < 8; }
};

// `scalar` itself for one lane.
Id flatType(Module& m, Id scalar, size_t lanes);

// What the bytes in memory are, which is the same on every target; none if there are no bytes.
// It is made only on demand, since each integer type of a module costs the legaliser a pass.
Id storedType(Module& m, const TypeInfo& type);

// Memory for `count` elements is an array of `length` of these plain units.
struct Units {
  Id type;
  uint64_t length;
};
Units unitsFor(Module& m, const TypeInfo& element, uint64_t count);
// How many elements lie between a memref's pointer and its last element, if the type says.
std::optional<uint64_t> staticSpan(const TypeInfo& buffer);

class TypeConverter {
 public:
  TypeConverter(Module& m, uint32_t indexBits, SpirvText& spirv);

  // Fails at `loc` if the type has no meaning on a device.
  const TypeInfo& convert(Type type, Loc loc) {
    const TypeInfo* known = known_[type];
    return known ? *known : add(type, loc);
  }
  // The same with f32 in place of a small float.
  const TypeInfo& widened(const TypeInfo& type);
  Id indexType() const { return indexType_; }
  bool hasSmallFloats() const { return hasSmallFloats_; }
  bool hasLargeVectors() const { return hasLargeVectors_; }

  // What a memref's memory space names, if it has one.
  std::optional<StorageClass> namedStorage(const TypeInfo& memref, Loc loc) const;
  // The same as pre-legal IR has it. Without a name, it is `fallback`.
  StorageClass storageOf(const TypeInfo& memref, StorageClass fallback, Loc loc) const;

 private:
  const TypeInfo& add(Type type, Loc loc);
  void convertInteger(TypeInfo& info, Loc loc);
  void convertFloat(TypeInfo& info, Loc loc);
  void convertLanes(TypeInfo& info, uint64_t lanes, Loc loc);
  void convertBuffer(TypeInfo& info, Loc loc);
  void convertMatrix(TypeInfo& info, Loc loc);

  Module& m_;

  SpirvText& spirv_;
  Id indexType_;
  bool hasSmallFloats_ = false, hasLargeVectors_ = false;
  std::deque<TypeInfo> infos_;
  HandleMap<const TypeInfo*> known_, widened_;
};

}  // namespace spirula::from_mlir
