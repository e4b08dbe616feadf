// Moves what is the same in each iteration of a shader's loop to before the loop: arithmetic, and
// loads of memory that the loop leaves alone. Only what every iteration runs is moved.
//
// Needs: a legal shader without merges, whose operands are patched.
#pragma once

#include "passes/opt/tune.h"

namespace spirula::opt {

void hoist(Tuning& tuning, Function& function, ControlFlow& flow);

}  // namespace spirula::opt
