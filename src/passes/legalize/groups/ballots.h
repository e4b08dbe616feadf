#pragma once

#include "passes/legalize/common/inst_lowering.h"

namespace spirula::legalize {

// Whether to build a non-uniform operation from OpGroupNonUniformShuffle and a ballot: where the
// target lacks it, and for a named OpenCL version, since some drivers can link only those two.
bool prefersShuffles(const Target& target, Op op);

// A vote, an election, a broadcast or a relative shuffle in that form. None for anything else.
Id lowerToShuffle(InstLowering& pass, const Inst& inst);

}  // namespace spirula::legalize
