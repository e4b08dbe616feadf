// A vector with more lanes than registers hold is never one value. It stands for a way to compute
// any one of its elements, and the op that needs them does so in loops. So an elementwise op or a
// change of shape takes no memory and no loop of its own. Where elements must be kept, they are in
// a private array that is not written again while the vector lives.
#pragma once

#include <vector>

#include "from_mlir/ops/rules.h"
#include "from_mlir/types/lanes.h"

namespace spirula::from_mlir {

using Indices = std::vector<Id>;

// Whether the op works on one, so that its usual rule will not do.
bool hasLargeVector(Lowering& l, Operation op);
void lowerWithLargeVectors(Lowering& l, Operation op, const OpRule& rule);

// For a vector of any size, or a scalar.
const Elements& elementsOf(Lowering& l, const TypeInfo& type, Lowered value);
inline const Elements& elementsOf(Lowering& l, Operation op, size_t operand = 0) {
  return elementsOf(l, l.operandType(op, operand), l.lookUp(op.operand(operand)));
}
// Those of the mask of the `vector.mask` around the op, or null.
const Elements* enclosingMaskElements(Lowering& l, Operation op);
// The same vector as one value.
Id flatten(Lowering& l, const TypeInfo& type, Lowered value);
// Binds the result, flat if it is not large.
Id bindElements(Lowering& l, Operation op, Elements elements, size_t result = 0);
// Element by element, under a condition that is a vector.
Elements selectElements(Lowering& l, const Elements& condition, const Elements& ifTrue,
                        const Elements& ifFalse);

// A private array, and the elements that any array has in row-major order.
Id newArray(Lowering& l, const TypeInfo& type);
const Elements& elementsIn(Lowering& l, const TypeInfo& type, Id array);
void storeElements(Lowering& l, const TypeInfo& type, Id array, const Elements& elements);
// Computes all elements now, into a new array.
const Elements& evaluated(Lowering& l, const TypeInfo& type, const Elements& elements);

// Loops over the shape in row-major order. `step` maps a value to the next, unless that is none.
Id foldOver(Lowering& l, const Shape& shape, Id first,
            FunctionRef<Id(const Indices& point, Id sofar)> step);
Id rowMajorIndex(Lowering& l, const Shape& shape, const Indices& point);
Indices pick(const Indices& point, const std::vector<size_t>& dimensions);

// The rules for ops that have a large vector, by the file that has them.
Rules largeMemoryRules();
Rules largeReduceRules();
Rules largeShapeRules();

}  // namespace spirula::from_mlir
