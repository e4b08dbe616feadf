// Takes the untyped pointers out of types and constants that hold them.
#pragma once

#include <functional>

#include "analysis/memory_effects.h"
#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula::legalize {

class PointerTypeMap {
 public:
  // `standIn` gives the type that replaces an untyped pointer type, with the same size.
  PointerTypeMap(Module& m, std::function<Id(Id)> standIn) : m_(m), standIn_(std::move(standIn)) {}

  // The type itself if it holds no untyped pointer.
  Id map(Id type) {
    if (m_.opOf(type) <= Op::TypeVector) return type;  // None, or made of numbers.
    const Id known = mapped_.get(type);
    return known ? known : compute(type);
  }
  bool changes(Id type) { return map(type) != type; }

  // `mapLeaf` gets the pointers and the OpSpecConstantOps.
  Id mapConstant(Id constant, const std::function<Id(Id)>& mapLeaf);

 private:
  Id compute(Id type);

  Module& m_;
  std::function<Id(Id)> standIn_;
  IdHashMap<Id> mapped_, constants_;
};

// A constant, an OpUndef or a module-level variable.
bool isGlobalValue(const Module& m, Id value);

}  // namespace spirula::legalize
