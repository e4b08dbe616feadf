// Does in f32 what a shader does in f64 to f32 values, where the result is the same: a comparison,
// or one operation whose result goes back to f32. A literal without its `f` is the usual cause, and
// most GPUs take many times as long for f64.
//
// Needs: a legal shader that still has its fast-math flags.
#pragma once

#include "passes/opt/tune.h"

namespace spirula::opt {

void narrowFloats(Tuning& tuning, Function& function, ControlFlow& flow);

}  // namespace spirula::opt
