#pragma once

#include "passes/legalize/common/inst_lowering.h"

namespace spirula::legalize {

// Whether to build a non-uniform operation from OpGroupNonUniformShuffle and a ballot: where the
// target lacks it, and with the workaround for a named OpenCL version.
bool prefersShuffles(const Target& target, Op op, bool hasWorkaround);

// A vote, an election, a broadcast or a relative shuffle in that form. None for anything else.
Id lowerToShuffle(InstLowering& pass, const Inst& inst);

}  // namespace spirula::legalize
