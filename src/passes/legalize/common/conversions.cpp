#include "passes/legalize/common/conversions.h"

#include <algorithm>
#include <string>

#include "emit/soft_float.h"

namespace spirula::legalize {

Expr roundToFloat(InstLowering& pass, Expr value, Id type, FPRoundingMode mode) {
  Module& m = pass.m;
  const soft_float::Encoding to = soft_float::encodingOf(m, type);
  const auto encode = [&](ListRef<Expr> params) {
    return soft_float::encode(params[0], to, soft_float::roundingOf(mode));
  };
  const bool isShort = value.isFloat() && value.width() == 32 && to.format == kBFloat16 &&
                       mode == FPRoundingMode::RTE;
  if (isShort) return soft_float::fromBits(encode({value}), type);
  const std::string name = fmt::format(
      "{}to_e{}m{}_{}", !value.isFloat() && value.sign() == Sign::Signed ? "signed_" : "",
      to.format.exponentBits, to.format.fractionBits, spec::nameOf(mode));
  const Id bitsType = withScalar(m, type, intType(m, std::max(32U, to.width())));
  return soft_float::fromBits(pass.callForLanes(name, bitsType, {value}, encode), type);
}

Expr truncateToInteger(InstLowering& pass, Expr value, Id type) {
  return pass.callForLanes("truncate", type, {value}, [&](ListRef<Expr> params) {
    return soft_float::truncateToInteger(params[0], type);
  });
}

Expr widenToSingle(InstLowering& pass, Expr value) {
  if (!pass.target.isShader || value.format() != kHalf || pass.preservesDenormals) {
    return soft_float::decode(value.bits(), soft_float::encodingOf(pass.m, value.type()));
  }
  Module& m = pass.m;
  const Id single = floatType(m, 32);
  const Expr bits = value.bits().asUnsigned().toInt(32);
  return pass.f.fromLanes(withScalar(m, value.type(), single), [&](uint32_t lane) {
    return pass.f.apply(GlslOp::UnpackHalf2x16, vectorType(m, single, 2), {bits.lane(lane)})
        .lane(0);
  });
}

}  // namespace spirula::legalize
