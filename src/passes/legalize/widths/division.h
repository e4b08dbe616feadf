#pragma once

#include "passes/legalize/common/inst_lowering.h"

namespace spirula::legalize {

// A division or remainder of integers that fill more than one word, as pre-legal IR without one.
Id divideWide(InstLowering& pass, const Inst& inst);
// A product of very wide integers, as a loop over the words of the first.
Id multiplyWide(InstLowering& pass, const Inst& inst);

}  // namespace spirula::legalize
