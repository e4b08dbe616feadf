// What a module says about the machine that it is for. No other part of the front end knows a
// target.
#pragma once

#include "from_mlir/input/outline.h"
#include "from_mlir/lowering/module_lowering.h"

namespace spirula::from_mlir {

// Tells the driver the target that the module declares, and returns what that means here.
Widths declareTarget(Operation container, const Outline& outline, const Input& input);

}  // namespace spirula::from_mlir
