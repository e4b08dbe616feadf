// Math functions and conversions that the target lacks.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

// Guarantees: for a shader, nothing of OpenCL.std is left, nor any other arithmetic, conversion or
// decoration that only kernels have. Each float function, quotient and conversion is as accurate as
// OpenCL demands, unless its flags or `--fast-math` allow less. What it emits is pre-legal.
void math(Module& m, const PassContext& context);

}  // namespace spirula::legalize
