// `memory` for shaders, whose pointers cannot be computed with.
#pragma once

#include "ir/module.h"
#include "target/target.h"

namespace spirula::legalize {

// Needs: bulk operations of small constant sizes.
// Guarantees: variables are typed, and every access goes through an access chain from one of them.
void resolvePointers(Module& m, const Target& target);

}  // namespace spirula::legalize
