// Writes a shader's masks as selects, its selects as minima, maxima, magnitudes and clamps, and its
// shifts as bit fields. Each is one instruction on a GPU, whose compiler may not find it by itself.
// Floats take part only if their comparison rules out NaNs and the sign of zero.
//
// Needs: a legal shader that still has its fast-math flags.
#pragma once

#include "passes/opt/tune.h"

namespace spirula::opt {

void idioms(Tuning& tuning, Function& function, ControlFlow& flow);

}  // namespace spirula::opt
