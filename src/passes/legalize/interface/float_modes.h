// The execution modes that keep a Vulkan driver from taking liberties with special floats.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

// Needs: each float operation has the width that it will keep.
// Guarantees: for each width that it computes with, a shader has SignedZeroInfNanPreserve unless
// the target lacks it or the options ask for fast math, and DenormPreserve if they ask for that.
void floatModes(Module& m, const PassContext& context);

}  // namespace spirula::legalize
