// One pre-legal module from several.
#pragma once

#include <span>
#include <vector>

#include "ir/module.h"

namespace spirula::linking {

struct Object {
  Module module;
  bool isOptional = false;  // A member of an archive counts only if it defines what is missing.
};

// The places of all objects, numbered anew, since each object's reader has its own numbers.
class Origins {
 public:
  struct Origin {
    uint32_t object;
    Loc loc;
    bool operator==(const Origin&) const = default;
  };

  Loc add(uint32_t object, Loc loc) {
    if (all_.empty() || all_.back() != Origin{object, loc}) all_.push_back({object, loc});
    return {static_cast<uint32_t>(all_.size())};
  }
  Origin operator[](Loc loc) const { return all_[loc.raw - 1]; }

 private:
  std::vector<Origin> all_;
};

// Needs: at least one object, and diagnostics that locate by `origins`.
// Guarantees: the result has the kernels and what they reach, and no linkage. A library, which is
// also what objects without a kernel make, keeps its exports as well, and may have imports.
// Missing, duplicate and mismatched symbols are reported.
Module link(std::span<const Object> objects, bool makesLibrary, Origins& origins,
            Diagnostics& diagnostics);

}  // namespace spirula::linking
