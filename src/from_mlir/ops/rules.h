// The table of all ops, with a file for each part.
#pragma once

#include <span>
#include <vector>

#include "emit/expand.h"
#include "from_mlir/lowering/lowering.h"

namespace spirula::from_mlir {

using Rules = std::span<const OpRule>;

Rules affineRules();
Rules arithRules();
Rules complexRules();
Rules controlRules();
Rules gpuRules();
Rules gpuGroupRules();
Rules gpuMatrixRules();
Rules indexRules();
Rules llvmRules();
Rules mathRules();
Rules memrefRules();
Rules memrefViewRules();
Rules parallelRules();
Rules printRules();
Rules spirvRules();
Rules vectorMemoryRules();
Rules vectorReduceRules();
Rules vectorShapeRules();

std::vector<OpRule> allRules();  // By name.
const OpRule* findRule(std::string_view name);

// Rules that several dialects share.

inline constexpr std::string_view kSequential = "Each invocation runs all iterations, in order";

Id lowerToNothing(Lowering& l, Operation op);
// Each result is the operand in its position.
Id lowerToOperands(Lowering& l, Operation op);
// For an op that only the op around it gives a meaning, such as a terminator.
Id lowerWithParent(Lowering& l, Operation op);
Id lowerConstant(Lowering& l, Operation op);

Id callBuiltin(Lowering& l, Operation op, ClOp function);
template <ClOp Function>
Id lowerToCall(Lowering& l, Operation op) {
  return callBuiltin(l, op, Function);
}
template <Op Instruction>
Id lowerBinary(Lowering& l, Operation op) {
  return l.binary(Instruction, l.operand(op, 0), l.operand(op, 1));
}
template <Id (*Expand)(Builder&, Id, Id, Sign), Sign Signedness>
Id lowerSigned(Lowering& l, Operation op) {
  return Expand(l, l.operand(op, 0), l.operand(op, 1), Signedness);
}
template <Id (*Expand)(Builder&, Id, Id)>
Id lowerExpanded(Lowering& l, Operation op) {
  return Expand(l, l.operand(op, 0), l.operand(op, 1));
}
template <Sign Signedness>
Id lowerIntCast(Lowering& l, Operation op) {
  return l.intCast(l.operand(op), l.valueType(op), Signedness);
}
// `predicate` is numbered as in `arith.cmpi` and `index.cmp`.
Id compareIntegers(Lowering& l, Operation op, int64_t predicate);

// The kind of a vector reduction, or the op of a gpu one.
expand::Combine combiningKind(Attr attr);
// The kind of `memref.atomic_rmw`; none for `assign`.
std::optional<expand::Combine> atomicKind(Attr attr);
// The mask of the `vector.mask` around the op, if there is one.
Id enclosingMask(Lowering& l, Operation op);

}  // namespace spirula::from_mlir
