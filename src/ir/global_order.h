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

GlobalOrder orderGlobals(const Module& m);

}  // namespace spirula
