// Numbers, as MLIR reads them back bit for bit.
#pragma once

#include <string>

#include "ir/module.h"
#include "support/bits.h"

namespace spirula::text {

std::string floatLiteral(uint64_t bits, FloatFormat format);
// For a bool, an integer of at most 64 bits, or a float; without the type.
std::string scalarLiteral(const Module& m, Id type, uint64_t bits);

// The bits of an OpConstant or an OpSpecConstant of such a type, unless its words are not those
// that the literal would give.
std::optional<uint64_t> literalBits(const Module& m, const Inst& constant);

}  // namespace spirula::text
