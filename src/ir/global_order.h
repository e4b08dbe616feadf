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

  // What the search of the functions met on its way, in order, which spares another search: each
  // use of a function, and a function's first use of each variable and specialization constant.
  struct Use {
    Id function;
    Id user;
    Id used;
  };
  std::vector<Use> uses;
  bool hasUses = false;  // There was such a search.
};

// How many of them `Module::globals` holds. After the binary reader it is all, which spares a
// search.
enum class Listed : uint8_t { Some, All };

GlobalOrder orderGlobals(const Module& m, Listed listed = Listed::Some);
// The same with what only a PointeeHint uses, which a binary does not get.
GlobalOrder orderGlobalsWithHints(const Module& m);

}  // namespace spirula
