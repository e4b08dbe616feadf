// Hands each access to the objects that its pointer may point into.
#pragma once

#include <span>

#include "passes/legalize/memory/pointer_trace.h"

namespace spirula::legalize {

struct PointerUse {
  Id pointer, function;
  Access access;
  uint32_t alignment;
  bool writes;
};

// Needs: the origins are complete. Also notes the accesses that move a pointer into or out of
// memory that the host sees, as needs for addresses.
void recordUses(const Module& m, PointerTypeMap& types, std::span<const PointerUse> uses,
                PointerTrace& trace);

}  // namespace spirula::legalize
