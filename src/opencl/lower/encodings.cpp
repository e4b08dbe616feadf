// The conversions of 8-bit floats and 4-bit integers. Here they only get their SPIR-V types; the
// pass `widths` emulates those that the target lacks.
#include "opencl/builtins/encodings.h"

#include "opencl/lower/lowering.h"

namespace spirula::opencl {
namespace {

uint32_t totalBits(const Module& m, Id type) {
  return isInt(m, type) || isFloat(m, type) ? laneCount(m, type) * bitWidth(m, type) : 0;
}

}  // namespace

Id lowerEncodingConversion(Lowering& call) {
  Module& m = call.m;
  const auto [from, to, clamps] =
      parseEncodingConversion(call.builtin.name).value_or(EncodingConversion());
  const uint32_t lanes = totalBits(m, call.typeOf(0)) / from->bits;
  call.require(lanes != 0 && lanes * from->bits == totalBits(m, call.typeOf(0)) &&
                   lanes * to->bits == totalBits(m, call.resultType()),
               "its argument and its result must hold the same number of values");
  const Id source = call.b.bitcast(call.arguments[0], encodedType(m, *from, lanes));
  const Op op = from->isInteger ? Op::ConvertSToF : to->isInteger ? Op::ConvertFToS : Op::FConvert;
  const Id result = call.b.emit(op, encodedType(m, *to, lanes), {source});
  if (clamps) {
    decorate(m, result,
             to->isInteger ? Decoration::SaturatedConversion
                           : Decoration::SaturatedToLargestFloat8NormalConversionEXT);
  }
  return call.b.bitcast(result, call.type);
}

}  // namespace spirula::opencl
