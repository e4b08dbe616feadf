// The variables and specialization constants that ops of the spirv dialect define in a
// `gpu.module`.
#pragma once

#include "from_mlir/lowering/lowering.h"

namespace spirula::from_mlir {

// A variable's address, or a constant's value.
Id referToSpirvSymbol(Lowering& l, Operation definition);

}  // namespace spirula::from_mlir
