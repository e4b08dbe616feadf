// A shader cannot choose between images or samplers, so a phi or a select of them becomes one of
// numbers, and each use branches on that.
#pragma once

#include <vector>

#include "ir/builder.h"
#include "ir/id_map.h"

namespace spirula::legalize {

inline bool isImageOrSampler(const Module& m, Id type) {
  return m.opOf(type) == Op::TypeImage || m.opOf(type) == Op::TypeSampler;
}

// For one function. Ask for the sources of every use before any choice is lowered.
class HandleChoices {
 public:
  explicit HandleChoices(Builder& b) : b_(b) {}

  // The parameters and literal samplers that the handle may be. It fails if there are none.
  std::vector<Id> sourcesOf(Id handle);
  // Whether the instruction only passes on one of its operands.
  bool isChoice(Id inst) const;
  void lowerChoice(Id inst);
  // Emits `use` once for each source. It returns a value of one type, or always none.
  Id forEachSource(Id handle, FunctionRef<Id(Id source)> use);

 private:
  Id numberOf(Id source);

  Builder& b_;
  IdHashMap<std::vector<Id>> sources_;
  IdHashMap<uint32_t> numbers_;
};

}  // namespace spirula::legalize
