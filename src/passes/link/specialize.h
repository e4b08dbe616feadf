// Specialization constants get their last values, and what is computed from them is folded.
// All of these work in place, on a legal or a pre-legal module.
#pragma once

#include <span>
#include <vector>

#include "ir/module.h"

namespace spirula {

struct FrozenConstant {
  Id constant;
  uint64_t bits;
};

std::vector<Id> scalarSpecConstants(const Module& m);

// Guarantees: these scalars are ordinary constants, and so is each composite and OpSpecConstantOp
// that depends on nothing else. Operations on over 64 bits, and conversions that name a rounding
// mode, are left. What SPIR-V leaves undefined comes to zero.
void freezeSpecConstants(Module& m, std::span<const FrozenConstant> frozen);

// The same for each one, at its default.
void freezeAllSpecConstants(Module& m);

}  // namespace spirula
