// What may run where the source does not run it.
#pragma once

#include "ir/module.h"

namespace spirula {

// Whether it makes a scalar or a vector from its operands alone, and has no undefined behaviour for
// any of them. Its result may be undefined.
bool isSpeculatable(const Module& m, Id id);

// Whether a typed pointer stays inside a variable, whatever the host binds.
bool isAlwaysInBounds(const Module& m, Id pointer);

}  // namespace spirula
