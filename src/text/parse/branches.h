// The terminators that have successors.
#pragma once

#include "text/parse/block_builder.h"

namespace spirula::text {

// `spirv.Branch`, `spirv.BranchConditional` or `spirv.Switch`, in either syntax. The instruction
// must be appended next.
Id parseBranch(Context& c, const OpHead& head, BlockBuilder& blocks);

}  // namespace spirula::text
