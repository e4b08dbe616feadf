#include "passes/legalize/common/soft_float.h"

#include <algorithm>

namespace spirula::legalize {
namespace {

uint32_t widthOf(FloatFormat format) { return 1 + format.exponentBits + format.fractionBits; }

// `truncated` is the encoding of a magnitude, whose lost bits stand at the top of `rest`.
Expr roundMagnitude(Expr truncated, Expr rest, Expr isNegative, FloatFormat format,
                    FPRoundingMode mode) {
  const Expr infinity = truncated.like(infinityBits(format));
  if (mode == FPRoundingMode::RTZ) return lesser(truncated, infinityBits(format) - 1);
  if (mode == FPRoundingMode::RTE) {
    const Expr goesUp = (rest | (truncated & 1).to(rest.type())) > rest.topBit();
    return lesser(truncated + goesUp.to(truncated.type()), infinity);
  }
  const Expr isOutward = mode == FPRoundingMode::RTN ? isNegative : !isNegative;
  return lesser(truncated + (isOutward && rest != 0).to(truncated.type()),
                select(isOutward, infinity, infinityBits(format) - 1));
}

Expr withSignBit(Expr magnitude, Expr isNegative, FloatFormat format) {
  return select(isNegative, magnitude | uint64_t{1} << (widthOf(format) - 1), magnitude);
}

Expr encodeNarrower(Expr x, FloatFormat to, FPRoundingMode mode) {
  const FloatFormat from = x.format();
  const uint32_t dropped = from.fractionBits - to.fractionBits;
  const Expr magnitude = x.bits() & lowBits(x.width() - 1);
  const Expr steps = (greater(magnitude >> from.fractionBits, 1) - 1).asSigned();
  const Expr significand = magnitude - (steps << from.fractionBits);
  // A result below the normal range has its exponent at the floor, and loses more bits instead.
  const Expr rebased = steps - (exponentBias(from) - exponentBias(to));
  const Expr exponent = greater(rebased, 0);
  const Expr shift = lesser(exponent - rebased + dropped, from.fractionBits + 2);
  const Expr truncated = (significand >> shift) + (exponent << to.fractionBits);
  const Expr isNegative = hasSignBit(x);
  const Expr rounded =
      roundMagnitude(truncated, significand << (x.width() - shift), isNegative, to, mode);

  const Expr payload = (magnitude >> dropped) & lowBits(to.fractionBits);
  const Expr nan = payload | (infinityBits(to) | uint64_t{1} << (to.fractionBits - 1));
  const Expr special = select(magnitude == infinityBits(from), infinityBits(to), nan);
  return withSignBit(select(magnitude < infinityBits(from), rounded, special), isNegative, to);
}

Expr encodeInteger(Expr given, FloatFormat to, FPRoundingMode mode) {
  const uint32_t resultWidth = std::max(32U, widthOf(to));
  const Expr x = given.toInt(std::max(given.width(), resultWidth));
  const Expr isNegative = x < 0;
  const Expr magnitude = select(isNegative, -x, x).asUnsigned();
  const Expr zeros = builtin(ClOp::clz, {magnitude | 1});
  const Expr aligned = magnitude << zeros;
  const Expr exponent = lesser(x.width() - 1 - zeros.toInt(resultWidth), exponentBias(to) + 1);
  // The significand's leading one adds the last step of the bias.
  const Expr truncated = (aligned >> (x.width() - 1 - to.fractionBits)).toInt(resultWidth) +
                         ((exponent + (exponentBias(to) - 1)) << to.fractionBits);
  const Expr rounded =
      roundMagnitude(truncated, aligned << (to.fractionBits + 1), isNegative, to, mode);
  return select(x == 0, 0, withSignBit(rounded, isNegative, to));
}

// A bf16 is the upper half of an f32, so that a carry does all of the rounding.
Expr encodeBFloat16(Expr x) {
  const Expr bits = x.bits(), upper = bits >> 16;
  return select(isNan(x), upper | 0x40, (bits + (upper & 1) + 0x7fff) >> 16);
}

}  // namespace

Expr roundToFloat(InstLowering& pass, Expr value, Id type, FPRoundingMode mode) {
  Module& m = pass.m;
  const FloatFormat to = floatFormatOf(m, type);
  const auto decode = [&](Expr bits) { return bits.toInt(widthOf(to)).reinterpret(type); };
  if (value.isFloat() && value.width() == 32 && to == kBFloat16 && mode == FPRoundingMode::RTE) {
    return decode(encodeBFloat16(value));
  }
  const std::string name =
      fmt::format("{}to_{}_{}", !value.isFloat() && value.sign() == Sign::Signed ? "signed_" : "",
                  describeType(m, scalarOf(m, type)), spec::nameOf(mode));
  const uint32_t bitsWidth = std::max(32U, widthOf(to));
  const Id bitsType = withScalar(m, type, intType(m, bitsWidth));
  return decode(pass.callForLanes(name, bitsType, {value}, [&](ListRef<Expr> params) {
    const Expr x = params[0];
    return (x.isFloat() ? encodeNarrower(x, to, mode) : encodeInteger(x, to, mode))
        .toInt(bitsWidth);
  }));
}

Expr truncateToInteger(InstLowering& pass, Expr value, Id type) {
  return pass.callForLanes("truncate", type, {value}, [&](ListRef<Expr> params) {
    const Expr x = params[0];
    const FloatFormat format = x.format();
    const Expr fraction = x.bits() & lowBits(format.fractionBits);
    const Expr significand = fraction | uint64_t{1} << format.fractionBits;
    const Expr field = (x.bits() >> format.fractionBits).toInt(32) & lowBits(format.exponentBits);
    const Expr shift = field.asSigned() - (exponentBias(format) + int(format.fractionBits));
    const Expr magnitude = (significand >> lesser(greater(-shift, 0), x.width() - 1)).to(type)
                           << lesser(greater(shift, 0), bitWidth(pass.m, type) - 1);
    return select(hasSignBit(x), -magnitude, magnitude);
  });
}

Expr widenToSingle(InstLowering& pass, Expr value) {
  Module& m = pass.m;
  const Id single = floatType(m, 32);
  const Expr bits = value.bits().asUnsigned().toInt(32);
  if (value.format() == kBFloat16) return (bits << 16).reinterpret(single);
  const Id type = withScalar(m, value.type(), single);
  if (pass.target.isShader) {
    return pass.f.fromLanes(type, [&](uint32_t lane) {
      return pass.f.apply(GlslOp::UnpackHalf2x16, vectorType(m, single, 2), {bits.lane(lane)})
          .lane(0);
    });
  }
  const Expr magnitude = bits & 0x7fff;
  const Expr normal = (magnitude << 13) + ((exponentBias(kSingle) - exponentBias(kHalf)) << 23);
  const Expr large =
      select(magnitude < infinityBits(kHalf), normal, normal | infinityBits(kSingle));
  const Expr small = (magnitude.to(single) * 0x1p-24).bits();
  return (select(magnitude < 0x400, small, large) | (bits & 0x8000) << 16).reinterpret(single);
}

}  // namespace spirula::legalize
