// Floats of 8 bits and fewer. A kernel can move and convert them, and they are kept as integers.
#pragma once

#include <string_view>

#include "from_mlir/input/view.h"
#include "ir/builder.h"

namespace spirula::from_mlir {

class Lowering;

struct SmallFloat {
  enum class Specials : uint8_t {
    Ieee,            // Infinities and NaNs have the highest exponent.
    NanIsAllOnes,    // No infinity.
    NanIsMinusZero,  // No infinity, and one zero.
    None,
    PowerOfTwo,  // Only an exponent, without sign or zero; all ones is NaN.
  };

  std::string_view name;
  uint32_t exponentBits, fractionBits, bias;
  Specials specials;
};

const SmallFloat* findSmallFloat(std::string_view name);

// These take scalars or vectors. Decoding gives f32, which is exact. Encoding takes any float and
// rounds to nearest even; what is too large becomes infinity, else NaN, else the largest value.
// A power of two is rounded towards zero.
Id decodeSmallFloat(Builder& b, const SmallFloat& format, Id bits);
Id encodeSmallFloat(Builder& b, const SmallFloat& format, Id value);

// Fails if the op computes with such a float, and so would take its bits for an integer.
void refuseSmallFloatArithmetic(Lowering& l, Operation op);

}  // namespace spirula::from_mlir
