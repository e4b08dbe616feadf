// Constants, from the attributes that spell them.
#pragma once

#include "text/parse/attributes.h"

namespace spirula::text {

// Without a `type`, the attribute's own counts: as in MLIR, i64 or f64 for a bare number.
Id constantFrom(Module& m, const Attr& value, Id type = {});

// The bit pattern of a number or a bool, as a value of this scalar type.
uint64_t scalarBits(const Module& m, const Attr& value, Id type);

// The elements of a `dense<...>` in order: just one for a splat.
std::vector<uint64_t> denseBits(const Module& m, const Attr& dense, Id scalar);

}  // namespace spirula::text
