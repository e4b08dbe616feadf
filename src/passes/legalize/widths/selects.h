#pragma once

#include "ir/module.h"
#include "target/target.h"

namespace spirula::legalize {

// Guarantees: each OpSelect chooses between scalars, pointers or vectors, by as many conditions.
void legalizeSelects(Module& m, const Target& target);

}  // namespace spirula::legalize
