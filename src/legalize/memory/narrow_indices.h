// A shader's objects are smaller than 4 GiB, so its addresses need no 64-bit arithmetic.
#pragma once

#include "ir/module.h"

namespace spirula::legalize {

// Guarantees: the index of each PtrOffset in a function is an i32. Wider arithmetic of which only
// the low 32 bits are used is done in 32 bits.
void narrowIndices(Module& m);

}  // namespace spirula::legalize
