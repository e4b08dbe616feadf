#pragma once

#include "ir/module.h"
#include "target/target.h"

namespace spirula::legalize {

// Turns each vector of a length that the target lacks, in what a variable holds or a PointeeHint
// names, into an array. No byte moves.
void splitStoredVectors(Module& m, const Target& target);

}  // namespace spirula::legalize
