// The math dialect. Most of it is OpenCL.std, which the legaliser expands for shaders.
#include "from_mlir/ops/rules.h"

namespace spirula::from_mlir {
namespace {

template <Id (*Expand)(Builder&, Id)>
Id unary(Lowering& l, Operation op) {
  return Expand(l, l.operand(op));
}

template <Op Instruction>
Id test(Lowering& l, Operation op) {
  return l.emit(Instruction, l.valueType(op), {l.operand(op)});
}

template <uint32_t Mask>
Id testClass(Lowering& l, Operation op) {
  return expand::isFloatClass(l, l.operand(op), Mask);
}

Id clamp(Lowering& l, Operation op) {
  constexpr auto kRule = expand::NanRule::Propagate;
  const Id capped = expand::floatMin(l, l.operand(op, 0), l.operand(op, 2), kRule);
  return expand::floatMax(l, capped, l.operand(op, 1), kRule);
}

Id sineAndCosine(Lowering& l, Operation op) {
  return l.bindResults(op, {callBuiltin(l, op, ClOp::sin), callBuiltin(l, op, ClOp::cos)});
}

constexpr OpRule kRules[] = {
    {"math.absf", lowerToCall<ClOp::fabs>},
    {"math.acos", lowerToCall<ClOp::acos>},
    {"math.acosh", lowerToCall<ClOp::acosh>},
    {"math.asin", lowerToCall<ClOp::asin>},
    {"math.asinh", lowerToCall<ClOp::asinh>},
    {"math.atan", lowerToCall<ClOp::atan>},
    {"math.atan2", lowerToCall<ClOp::atan2>},
    {"math.atanh", lowerToCall<ClOp::atanh>},
    {"math.cbrt", lowerToCall<ClOp::cbrt>},
    {"math.ceil", lowerToCall<ClOp::ceil>},
    {"math.copysign", lowerToCall<ClOp::copysign>},
    {"math.cos", lowerToCall<ClOp::cos>},
    {"math.cosh", lowerToCall<ClOp::cosh>},
    {"math.erf", lowerToCall<ClOp::erf>},
    {"math.erfc", lowerToCall<ClOp::erfc>},
    {"math.exp", lowerToCall<ClOp::exp>},
    {"math.exp2", lowerToCall<ClOp::exp2>},
    {"math.expm1", lowerToCall<ClOp::expm1>},
    {"math.floor", lowerToCall<ClOp::floor>},
    {"math.fma", lowerToCall<ClOp::fma>},
    {"math.log", lowerToCall<ClOp::log>},
    {"math.log10", lowerToCall<ClOp::log10>},
    {"math.log1p", lowerToCall<ClOp::log1p>},
    {"math.log2", lowerToCall<ClOp::log2>},
    {"math.powf", lowerToCall<ClOp::pow>},
    {"math.round", lowerToCall<ClOp::round>},
    {"math.roundeven", lowerToCall<ClOp::rint>},
    {"math.rsqrt", lowerToCall<ClOp::rsqrt>},
    {"math.sin", lowerToCall<ClOp::sin>},
    {"math.sinh", lowerToCall<ClOp::sinh>},
    {"math.sqrt", lowerToCall<ClOp::sqrt>},
    {"math.tan", lowerToCall<ClOp::tan>},
    {"math.tanh", lowerToCall<ClOp::tanh>},
    {"math.trunc", lowerToCall<ClOp::trunc>},
    {"math.absi", unary<expand::intAbs>},
    {"math.ctlz", unary<expand::countLeadingZeros>},
    {"math.cttz", unary<expand::countTrailingZeros>},
    {"math.ctpop", unary<expand::countOnes>},
    {"math.ipowi", lowerExpanded<expand::intPower>},
    {"math.fpowi", lowerExpanded<expand::floatPower>},
    {"math.clampf", clamp},
    {"math.sincos", sineAndCosine},
    {"math.isnan", test<Op::IsNan>},
    {"math.isinf", test<Op::IsInf>},
    {"math.isfinite", testClass<expand::float_class::kFinite>},
    {"math.isnormal", testClass<expand::float_class::kNormal>},
};

}  // namespace

Rules mathRules() { return kRules; }

}  // namespace spirula::from_mlir
