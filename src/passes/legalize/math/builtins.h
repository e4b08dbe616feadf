// The lowering of OpenCL.std. Each function here is an `InstLowering::lower`.
#pragma once

#include <optional>

#include "passes/legalize/common/inst_lowering.h"

namespace spirula::legalize {

// Whether it is an instruction of OpenCL.std that the target cannot take as it is.
bool isForeignBuiltin(const InstLowering& pass, const Inst& inst);
// For such an instruction.
Id lowerBuiltin(InstLowering& pass, Id inst);

// These return nothing for an operation that is not of their kind.
std::optional<Id> lowerIntegerBuiltin(InstLowering& pass, ClOp op, const Inst& inst);
// For one on floats that may have more error than OpenCL allows.
std::optional<Id> lowerApproximately(InstLowering& pass, Id inst);
// For one on f64, where the target lacks that.
std::optional<Expr> lowerEmulatedDouble(InstLowering& pass, const Inst& inst);
// vload, vstore, shuffle and prefetch.
std::optional<Id> lowerAccessBuiltin(InstLowering& pass, ClOp op, const Inst& inst);

// Makes it an instruction of GLSL.std.450 with the same operands, in place.
Id becomeGlsl(Module& m, Id inst, GlslOp glslOp);

// OpBitCount or OpBitReverse, from instructions on 32 bits.
Id lowerBitCount(InstLowering& pass, const Inst& inst);
Id lowerBitReverse(InstLowering& pass, const Inst& inst);

}  // namespace spirula::legalize
