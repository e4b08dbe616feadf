// The type that a shader's object gets: one element, or an array of them, which is a scalar, a
// vector, or a record of scalars. It is the declared one if the accesses agree with that; else
// what makes them cheapest. Every byte stays at its offset.
#pragma once

#include <vector>

#include "passes/legalize/memory/pieces.h"
#include "passes/legalize/memory/pointer_trace.h"

namespace spirula::legalize {

struct Shape {
  StorageClass storage;  // As the target sees it.
  Id element{};
  uint32_t stride = 0;
  Pieces cells{};  // The scalars of one element. A record has none where nothing is accessed.
  bool isArray = true;
  bool isRecord = false;
  // The element is the declared type, which has no bytes to speak of, such as a cooperative matrix.
  bool isOpaque = false;
  bool isBlock = false;  // A struct with one member wraps it.
};

class ShapeChooser {
 public:
  ShapeChooser(Module& module, const Target& target, PointerTypeMap& types)
      : m_(module), target_(target), types_(types), layout_(module) {}

  Shape choose(const Object& object);

 private:
  StorageClass storageFor(const Object& object) const;
  Id scalarInside(Id type);
  Id agreedScalar(const Object& object, StorageClass storage) const;
  Id chooseScalar(const Object& object, StorageClass storage);
  uint64_t costOf(const Access& access, Id cell, StorageClass storage);
  uint32_t chooseLanes(const Object& object, Id scalar);
  bool chooseRecord(const Object& object, Shape& shape);

  Module& m_;
  const Target& target_;
  PointerTypeMap& types_;
  Layout layout_;
};

// A variable of three lanes has room for four, but the host need not give it that.
uint64_t objectSize(const Module& m, Layout& layout, Id declared, const Shape& shape);

class VariableDefiner {
 public:
  VariableDefiner(Module& module, const Target& target)
      : m_(module), target_(target), layout_(module) {}

  // Makes the object's variable an OpVariable of that shape. `initializer` holds no pointer.
  // `shape` must outlive this.
  void define(Id variable, const Shape& shape, Id initializer);

 private:
  struct Made {
    const Shape* shape = nullptr;
    Id pointerType;
  };

  Id makePointerType(Id variable, const Shape& shape);

  Module& m_;
  const Target& target_;
  Layout layout_;
  IdHashMap<Made> latest_;  // By declared type, since most buffers are alike.
};

}  // namespace spirula::legalize
