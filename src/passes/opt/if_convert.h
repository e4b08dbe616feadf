// Runs a short arm of a shader's branch always, and selects its results. That also turns `a && b`
// into one condition where `b` is cheap, which spares the structurizer a flag. What both arms
// begin with runs once, before the branch. A loop's exits stay as they are, since drivers count
// iterations by them.
//
// Needs: a legal shader without merges.
#pragma once

#include "passes/opt/tune.h"

namespace spirula::opt {

void ifConvert(Tuning& tuning, Function& function, ControlFlow& flow);

}  // namespace spirula::opt
