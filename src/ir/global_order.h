// Which module-level instructions a module has, and in what order they can be written.
#pragma once

#include "ir/module.h"

namespace spirula {

struct GlobalOrder {
  // `Module::globals`, and all types, constants, undefs, strings and imports that anything uses,
  // each after those that it uses.
  std::vector<Id> insts;
  // Pointer types that close a cycle and have no OpTypeForwardPointer in `insts`. Each needs one
  // before the instruction at `position`.
  struct Forward {
    size_t position;
    Id pointer;
  };
  std::vector<Forward> forwards;
};

// How many of them `Module::globals` holds. After the binary reader it is all, which spares a
// search.
enum class Listed : uint8_t { Some, All };

GlobalOrder orderGlobals(const Module& m, Listed listed = Listed::Some);
// The same with what only a PointeeHint uses, which a binary does not get.
GlobalOrder orderGlobalsWithHints(const Module& m);

}  // namespace spirula
