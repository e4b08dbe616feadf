// What instructions and constant expressions have in common. Opcodes and predicates are bitcode's.
// Each function checks its operands' types, since they may come from a damaged file.
#pragma once

#include <span>

#include "from_llvm/types/data_layout.h"
#include "ir/builder.h"

namespace spirula::from_llvm {

Id unaryOperation(Builder& b, uint64_t opcode, Id value);
Id binaryOperation(Builder& b, uint64_t opcode, Id left, Id right);
Id comparison(Builder& b, uint64_t predicate, Id left, Id right);
Id selection(Builder& b, Id condition, Id ifTrue, Id ifFalse);

Id castOperation(Builder& b, uint64_t opcode, Id value, Id type);
// Between any two storage classes.
Id castPointer(Builder& b, Id pointer, Id type);
Id elementPointer(Builder& b, DataLayout& layout, Id pointee, Id base, Ids indices, bool inBounds);

Id extractElement(Builder& b, Id vector, Id index);
Id insertElement(Builder& b, Id vector, Id element, Id index);
Id shuffleVector(Builder& b, Id first, Id second, Id mask);
Id extractValue(Builder& b, Id aggregate, std::span<const uint64_t> path);
Id insertValue(Builder& b, Id aggregate, Id part, std::span<const uint64_t> path);

// These hold for vectors too.
inline bool isIntOrBool(const Module& m, Id type) { return isInt(m, type) || isBool(m, type); }
inline bool holdsPointers(const Module& m, Id type) { return isPointer(m, scalarOf(m, type)); }
// Both are scalars, or vectors of one length.
inline bool haveSameShape(const Module& m, Id first, Id second) {
  return isVector(m, first) == isVector(m, second) && laneCount(m, first) == laneCount(m, second);
}

}  // namespace spirula::from_llvm
