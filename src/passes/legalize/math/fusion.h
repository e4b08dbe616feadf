// `fma` rounds once, but Vulkan lets a device round the product of `Fma` too.
#pragma once

#include "ir/fast_math.h"
#include "target/target.h"

namespace spirula::legalize {

// Whether the source lets an `fma` round twice.
inline bool allowsUnfused(FastMath fastMath) {
  return fastMath.allows(kApproximate) || fastMath.allows(FPFastMathMode::AllowReassoc);
}

// For a shader that may not use OpFmaKHR: a function with a strict `fma` first tests whether the
// device fuses, and if so takes a copy of the code in which that is `mad`. What is copied is each
// innermost loop with an `fma`, and the few that stand outside loops; or else the whole body. So a
// device that fuses pays for a few uniform branches, none of which is in the loop of an `fma`.
void specializeForFusion(Module& m, const Target& target);

}  // namespace spirula::legalize
