// Gives loops the shape that MLIR's `spirv.mlir.loop` demands.
#pragma once

#include "ir/module.h"

namespace spirula::text {

// Call it before printing plain text, which cannot leave a loop flat but need not keep each block.
// Needs: a verified module.
// Guarantees: each structured loop is entered by one OpBranch, and its header is no construct's
// merge block or continue target. No result of an inner construct goes straight along a back edge.
// Only blocks that pass control on, and phis, are added.
void isolateLoopHeaders(Module& m);

}  // namespace spirula::text
