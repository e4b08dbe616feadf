// The conversions of emit/soft_float.h, as a pass uses them.
#pragma once

#include "passes/legalize/common/inst_lowering.h"

namespace spirula::legalize {

// An integer, or a float of another format, correctly rounded to the float `type`.
Expr roundToFloat(InstLowering& pass, Expr value, Id type, FPRoundingMode mode);
// An f32 or f64, rounded towards zero to an integer `type` of any width, if it fits.
Expr truncateToInteger(InstLowering& pass, Expr value, Id type);
// A narrower float, as f32.
Expr widenToSingle(InstLowering& pass, Expr value);

}  // namespace spirula::legalize
