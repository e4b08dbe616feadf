// Moves what is the same in each iteration of a shader's loop to before the loop: arithmetic, and
// loads of memory that the loop leaves alone. Only what every iteration runs is moved.
//
// Needs: a legal shader without merges.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::opt {

void hoist(Module& m, const PassContext& context);

}  // namespace spirula::opt
