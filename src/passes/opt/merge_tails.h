// Where both arms of a shader's branch end with a load or a store of the same variable, makes one
// access after them. Invocations then no longer take turns at it, and what is left of the arms is
// often short enough for selects.
//
// Needs: a legal shader without merges.
#pragma once

#include "passes/opt/tune.h"

namespace spirula::opt {

// Says whether it merged any.
bool mergeTails(Tuning& tuning, Function& function, ControlFlow& flow);

}  // namespace spirula::opt
