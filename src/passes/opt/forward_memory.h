// Lets a shader's load take the value of an earlier load or store of the same place, across blocks
// and past writes to other memory. Drops a store that changes nothing, or that another in its block
// overwrites unread.
//
// Needs: a legal shader without merges, whose equal pointers are one value.
#pragma once

#include "passes/opt/tune.h"

namespace spirula::opt {

void forwardMemory(Tuning& tuning, Function& function, ControlFlow& flow);

}  // namespace spirula::opt
