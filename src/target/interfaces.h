// The variables that an entry point lists.
#pragma once

#include "ir/global_order.h"
#include "ir/module.h"

namespace spirula {

// Makes each entry point list what the module's version demands: the inputs and outputs that it
// uses, and from SPIR-V 1.4 on all other global variables too. What it lists already stays, where
// the version allows it.
void rebuildInterfaces(Module& m);
// The same and quicker, if no function has changed since `globals` was made.
void rebuildInterfaces(Module& m, const GlobalOrder& globals);

}  // namespace spirula
