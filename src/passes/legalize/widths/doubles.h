// f64 on a target without it: each operation calls a function that does it in integers, exactly as
// IEEE 754 says, subnormal numbers included.
#pragma once

#include "passes/legalize/common/inst_lowering.h"

namespace spirula::legalize {

// As `InstLowering::lower`, for arithmetic, a comparison or a test. None for any other operation.
Id lowerDoubleOperation(InstLowering& pass, const Inst& inst);

}  // namespace spirula::legalize
