// Where to point at an instruction that has no place of its own in the input.
#pragma once

#include "ir/global_order.h"

namespace spirula {

// Its own location, if it has one. Types and constants are shared and mostly have none, so the
// first instruction that uses one, however indirectly, stands for it. This may walk the whole
// module.
Loc placeOf(const Module& m, const GlobalOrder& globals, Id subject);

}  // namespace spirula
