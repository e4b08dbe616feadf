// `fma` rounds once, but Vulkan lets a device round the product of `Fma` too.
#pragma once

#include "ir/fast_math.h"
#include "target/target.h"

namespace spirula::legalize {

// Whether the source lets an `fma` round twice.
inline bool allowsUnfused(FastMath fastMath) {
  return fastMath.allows(kApproximate) || fastMath.allows(FPFastMathMode::AllowReassoc);
}

// For a shader that may not use OpFmaKHR: each function with a strict `fma` gets a second body, in
// which that is `mad`, and first tests whether the device fuses. One that does pays for a single
// uniform branch, which stands outside the function's loops.
void specializeForFusion(Module& m, const Target& target);

}  // namespace spirula::legalize
