// The lowering of OpenCL.std. Each function here is an `InstLowering::lower`.
#pragma once

#include <optional>

#include "legalize/common/inst_lowering.h"

namespace spirula::legalize {

// Returns the instruction itself if the target can take it as it is.
Id lowerBuiltin(InstLowering& pass, Id inst);

// These return nothing for an operation that is not of their kind.
std::optional<Id> lowerIntegerBuiltin(InstLowering& pass, ClOp op, const Inst& inst);
// vload, vstore, shuffle and prefetch.
std::optional<Id> lowerAccessBuiltin(InstLowering& pass, ClOp op, const Inst& inst);

Id lowerPrintf(InstLowering& pass, const Inst& inst);

// OpBitCount or OpBitReverse, from instructions on 32 bits.
Id lowerBitCount(InstLowering& pass, const Inst& inst);
Id lowerBitReverse(InstLowering& pass, const Inst& inst);

}  // namespace spirula::legalize
