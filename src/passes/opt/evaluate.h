// Scalar operations on constants of at most 64 bits, given and returned as zero-extended bits.
// None of them has a result where SPIR-V leaves it undefined, or where devices may differ.
#pragma once

#include <optional>

#include "ir/module.h"

namespace spirula::opt {

// `type` is the left operand's, and may be a vector.
std::optional<uint64_t> evaluateBinary(const Module& m, Op op, Id type, uint64_t left,
                                       uint64_t right);
std::optional<uint64_t> evaluateUnary(const Module& m, Op op, Id from, Id to, uint64_t value);

// Also for logical operations, with a width of 1.
std::optional<uint64_t> evaluateInteger(Op op, uint32_t width, uint64_t left, uint64_t right);

}  // namespace spirula::opt
