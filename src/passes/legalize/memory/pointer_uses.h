// Hands each access to the objects that its pointer may point into.
#pragma once

#include <set>
#include <tuple>
#include <vector>

#include "passes/legalize/memory/pointer_trace.h"

namespace spirula::legalize {

struct PointerUse {
  Id pointer, function;
  Access access;
  uint32_t alignment;
  bool writes;
};

class UseRecorder {
 public:
  UseRecorder(const Module& m, PointerTypeMap& types, PointerTrace& trace)
      : m_(m), types_(types), trace_(trace) {}

  void add(const PointerUse& use);
  // Needs: the origins are complete. Also notes the accesses that move a pointer into or out of
  // memory that the host sees, as needs for addresses.
  void finish();

 private:
  void record(const PointerUse& use);
  void checkMovedPointer(const PointerUse& use);
  // Whether the access moves a pointer's bytes.
  bool movesPointer(const Access& access);
  // Whether a pointer there may come from the host or from another launch.
  bool keepsOnlyAddresses(const Object& object) const;

  const Module& m_;
  PointerTypeMap& types_;
  PointerTrace& trace_;
  std::vector<PointerUse> waiting_;
  std::set<std::tuple<uintptr_t, Op, Access::Kind, Id, uint64_t, uint64_t, uint64_t>> recorded_;
};

}  // namespace spirula::legalize
