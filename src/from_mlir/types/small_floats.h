// Floats of 8 bits and fewer. They are kept as integers, and computed with in f32.
#pragma once

#include <string_view>

#include "emit/soft_float.h"
#include "from_mlir/input/view.h"

namespace spirula::from_mlir {

class Lowering;
struct OpRule;
struct TypeInfo;

struct SmallFloat {
  std::string_view name;
  soft_float::Encoding encoding;
};

const SmallFloat* findSmallFloat(std::string_view name);

// For a value with the scalars of this type. Both leave it as it is unless those are small floats.
Id widenToF32(Lowering& l, const TypeInfo& type, Id value);
Id roundFromF32(Lowering& l, const TypeInfo& type, Id value);

// Whether the op's rule would take the bits of such a float for an integer.
bool computesWithSmallFloats(Lowering& l, Operation op);
// Widens the operands, applies the rule, and rounds the results to the nearest.
void lowerInF32(Lowering& l, Operation op, const OpRule& rule);

}  // namespace spirula::from_mlir
