// A source that only counts with MLIR's `index` has not asked for 64-bit integers, which many
// devices lack. `opt::shrinkIntegers` leaves them where an index might not fit in a word, as
// `4 * global_id` might not.
#pragma once

#include "ir/module.h"
#include "target/target.h"

namespace spirula::legalize {

// Whether the module comes from MLIR, with an `index` of 64 bits.
bool hasWideIndex(const Module& m);

// Whether the shader's 64-bit integers are only such indices, with operations that two words do as
// well as a GPU does. It should then be legalised as if the target had no Int64.
// Needs: legal memory.
bool hasOnlyWideIndices(const Module& m, const Target& target);

}  // namespace spirula::legalize
