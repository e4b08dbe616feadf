// Unrolls the loops of a shader that run a small constant number of times and whose counters index
// a private array or a constant table. The array then becomes values, and the table constants.
// A loop that runs at most once goes too. Others stay as they are, for the driver to decide.
//
// Needs: pre-legal IR with promoted variables.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::opt {

void unroll(Module& m, const PassContext& context);

}  // namespace spirula::opt
