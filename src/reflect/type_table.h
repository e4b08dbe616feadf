// Turns types of the IR into those of a description.
#pragma once

#include "ir/id_map.h"
#include "reflect/description.h"
#include "target/layout.h"

namespace spirula::reflect {

class TypeTable {
 public:
  TypeTable(const Module& m, LayoutRules rules) : m_(m), layout_(m, rules) {}

  TypeIndex indexOf(Id type);
  // For a type that the module need not have. None unless the scalar is a usual one.
  TypeIndex openArrayOf(uint32_t bits, bool isFloat);
  const Type& operator[](TypeIndex index) const { return types_[index]; }
  uint64_t sizeOf(Id type) { return layout_.sizeOf(type); }
  // Ends the table's use.
  Types finish();

 private:
  void describeScalar(Id id, Type& type);
  void describeSequence(Id id, Type& type);
  void describeStruct(Id id, Type& type);
  uint64_t extentOf(const Member& member) const;

  const Module& m_;
  Layout layout_;
  Types types_;
  IdHashMap<TypeIndex> indices_;
  std::vector<Id> pointers_;  // Their pointees come last, as those may form cycles.
};

}  // namespace spirula::reflect
