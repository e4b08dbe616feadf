// What is known of an integer from the arithmetic that makes it.
#pragma once

#include <optional>

#include "ir/module.h"

namespace spirula::from_mlir {

// A number that the signed value does not exceed, unless that arithmetic overflows. The size of a
// partial tile, which is a minimum of something and a constant, has one.
std::optional<double> upperBound(const Module& m, Id value);

}  // namespace spirula::from_mlir
