// Floats of 8 bits and fewer. A kernel can move and convert them, and they are kept as integers.
#pragma once

#include <string_view>

#include "emit/soft_float.h"
#include "from_mlir/input/view.h"

namespace spirula::from_mlir {

class Lowering;

struct SmallFloat {
  std::string_view name;
  soft_float::Encoding encoding;
};

const SmallFloat* findSmallFloat(std::string_view name);

// Fails if the op computes with such a float, and so would take its bits for an integer.
void refuseSmallFloatArithmetic(Lowering& l, Operation op);

}  // namespace spirula::from_mlir
