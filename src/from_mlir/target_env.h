// What a module says about the machine that it is for. No other part of the front end knows a
// target.
#pragma once

#include "from_mlir/input/outline.h"
#include "from_mlir/lowering/module_lowering.h"

namespace spirula::from_mlir {

// Tells the driver the target that the module declares.
void declareTarget(Operation container, const Outline& outline, const Input& input);
// From the options, or else from the nearest data layout.
uint32_t indexBitsFor(Operation container, const Outline& outline, const Input& input);

}  // namespace spirula::from_mlir
