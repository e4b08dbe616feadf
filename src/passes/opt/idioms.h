// Writes a shader's selects as the minima, maxima, magnitudes and clamps that they are, each of
// which is one instruction on a GPU. Floats take part only if their comparison rules out NaNs and
// the sign of zero.
//
// Needs: a legal shader that still has its fast-math flags.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::opt {

void idioms(Module& m, const PassContext& context);

}  // namespace spirula::opt
