// Floating-point functions, and the operations that only constrained intrinsics spell as calls.
#include <llvm/Bitcode/LLVMBitCodes.h>

#include <algorithm>
#include <iterator>

#include "emit/expand.h"
#include "from_llvm/functions/operations.h"
#include "from_llvm/intrinsics/intrinsics.h"
#include "ir/fast_math.h"

namespace spirula::from_llvm {

namespace {

namespace bitc = llvm::bitc;
using expand::NanRule;

Id multiplyAdd(const IntrinsicCall& call) {
  Builder& b = call.b;
  if (bitWidth(b.m, call.type) >= 32 && !call.context.options.splitsMultiplyAdd) {
    return callOpenCl(call);
  }
  // Not every driver that has these types has `mad` for them.
  if (!b.fastMath) b.fastMath = fastMathAnnotations(b.m, {FPFastMathMode::AllowContract});
  return b.binary(Op::FAdd, b.binary(Op::FMul, call[0], call[1]), call[2]);
}

template <Id (*Expand)(Builder&, Id, Id, NanRule)>
Id extreme(const IntrinsicCall& call) {
  return Expand(call.b, call[0], call[1], call.detailAs<NanRule>());
}

Id integerPower(const IntrinsicCall& call) { return expand::floatPower(call.b, call[0], call[1]); }

Id exponentType(Module& m, Id shape) { return withScalar(m, shape, intType(m, 32)); }

Id loadExponent(const IntrinsicCall& call) {
  Builder& b = call.b;
  Id exponent = call[1];
  const Id type = b.m.typeOf(exponent);
  if (bitWidth(b.m, type) > 32) {
    exponent = expand::intMin(b, exponent, intConstant(b.m, type, INT32_MAX), Sign::Signed);
    exponent = expand::intMax(b, exponent, intConstant(b.m, type, INT32_MIN), Sign::Signed);
  }
  exponent = b.intCast(exponent, exponentType(b.m, type), Sign::Signed);
  return b.extInst(ClOp::ldexp, call.type, {call[0], exponent});
}

// OpenCL gives the second result through a pointer, which only a plain type can have.
std::pair<Id, Id> withSecondResult(Builder& b, ClOp op, Id value, Id secondType) {
  Module& m = b.m;
  const Id type = m.typeOf(value);
  if (!isVector(m, type)) {
    const Id slot = b.localVariable(secondType);
    const Id first = b.extInst(op, type, {value, b.typedPointer(slot, secondType)});
    return {first, b.load(secondType, slot)};
  }
  std::vector<Id> firsts, seconds;
  for (uint32_t lane = 0; lane < laneCount(m, type); ++lane) {
    const auto [first, second] =
        withSecondResult(b, op, b.extract(value, lane), scalarOf(m, secondType));
    firsts.push_back(first);
    seconds.push_back(second);
  }
  return {b.construct(type, firsts), b.construct(secondType, seconds)};
}

Id splitExponent(const IntrinsicCall& call) {
  Builder& b = call.b;
  const Id type = b.m.typeOf(call[0]);
  const Id wanted = b.m.opOf(call.type) == Op::TypeStruct ? partType(b.m, call.type, 1) : Id{};
  if (!wanted || !isInt(b.m, wanted) || !haveSameShape(b.m, wanted, type)) return {};
  const auto [fraction, exponent] =
      withSecondResult(b, ClOp::frexp, call[0], exponentType(b.m, type));
  return makePair(b, fraction, b.intCast(exponent, wanted, Sign::Signed));
}

Id splitWhole(const IntrinsicCall& call) {
  const auto [fraction, whole] =
      withSecondResult(call.b, ClOp::modf, call[0], call.b.m.typeOf(call[0]));
  return makePair(call.b, fraction, whole);
}

template <ClOp First, ClOp Second>
Id both(const IntrinsicCall& call) {
  const Id type = call.b.m.typeOf(call[0]);
  const Id first = call.b.extInst(First, type, {call[0]});
  return makePair(call.b, first, call.b.extInst(Second, type, {call[0]}));
}

Id roundToInteger(const IntrinsicCall& call) {
  Builder& b = call.b;
  const Id rounded = b.extInst(call.detailAs<ClOp>(), b.m.typeOf(call[0]), {call[0]});
  return b.floatToInt(rounded, call.type, Sign::Signed);
}

Id saturateToInteger(const IntrinsicCall& call) {
  return expand::floatToIntSaturating(call.b, call[0], call.type, call.detailAs<Sign>());
}

Id isInClass(const IntrinsicCall& call) {
  return expand::isFloatClass(call.b, call[0], static_cast<uint32_t>(call.immediate(1)) & 0x3ff);
}

Id canonicalize(const IntrinsicCall& call) {
  return call.b.binary(Op::FMul, call[0], floatConstant(call.b.m, call.type, 1));
}

Id fromHalfBits(const IntrinsicCall& call) {
  Builder& b = call.b;
  const Id half = castOperation(b, bitc::CAST_BITCAST, call[0], floatType(b.m, 16));
  return castOperation(b, bitc::CAST_FPEXT, half, call.type);
}

Id toHalfBits(const IntrinsicCall& call) {
  Builder& b = call.b;
  const Id half = castOperation(b, bitc::CAST_FPTRUNC, call[0], floatType(b.m, 16));
  return castOperation(b, bitc::CAST_BITCAST, half, call.type);
}

Id arithmetic(const IntrinsicCall& call) {
  return call.b.binary(call.detailAs<Op>(), call[0], call[1]);
}

Id convert(const IntrinsicCall& call) {
  return castOperation(call.b, call.detail, call[0], call.type);
}

Id compare(const IntrinsicCall& call) {
  // In the order of the predicates' numbers.
  static constexpr std::string_view kPredicates[] = {"false", "oeq", "ogt", "oge", "olt", "ole",
                                                     "one",   "ord", "uno", "ueq", "ugt", "uge",
                                                     "ult",   "ule", "une", "true"};
  const auto* found = std::find(std::begin(kPredicates), std::end(kPredicates), call.option);
  return comparison(call.b, static_cast<uint64_t>(found - kPredicates), call[0], call[1]);
}

constexpr Intrinsic kIntrinsics[] = {
    {"acos", "f:f", callOpenCl, ClOp::acos},
    {"acosh", "f:f", callOpenCl, ClOp::acosh},
    {"asin", "f:f", callOpenCl, ClOp::asin},
    {"asinh", "f:f", callOpenCl, ClOp::asinh},
    {"atan", "f:f", callOpenCl, ClOp::atan},
    {"atan2", "f:ff", callOpenCl, ClOp::atan2},
    {"atanh", "f:f", callOpenCl, ClOp::atanh},
    {"canonicalize", "f:f", canonicalize},
    {"ceil", "f:f", callOpenCl, ClOp::ceil},
    {"convert.from.fp16", "f:I", fromHalfBits},
    {"convert.to.fp16", "I:f", toHalfBits},
    {"copysign", "f:ff", callOpenCl, ClOp::copysign},
    {"cos", "f:f", callOpenCl, ClOp::cos},
    {"cosh", "f:f", callOpenCl, ClOp::cosh},
    {"erf", "f:f", callOpenCl, ClOp::erf},
    {"erfc", "f:f", callOpenCl, ClOp::erfc},
    {"exp", "f:f", callOpenCl, ClOp::exp},
    {"exp10", "f:f", callOpenCl, ClOp::exp10},
    {"exp2", "f:f", callOpenCl, ClOp::exp2},
    {"expm1", "f:f", callOpenCl, ClOp::expm1},
    {"fabs", "f:f", callOpenCl, ClOp::fabs},
    {"fadd", "f:ff", arithmetic, Op::FAdd},
    {"fcmp", "M:ff", compare},
    {"fcmps", "M:ff", compare},
    {"fdiv", "f:ff", arithmetic, Op::FDiv},
    {"floor", "f:f", callOpenCl, ClOp::floor},
    {"fma", "f:fff", callOpenCl, ClOp::fma},
    {"fmul", "f:ff", arithmetic, Op::FMul},
    {"fmuladd", "f:fff", multiplyAdd, ClOp::mad},
    {"fpext", "F:f", convert, bitc::CAST_FPEXT},
    {"fptosi", "I:f", convert, bitc::CAST_FPTOSI},
    {"fptosi.sat", "I:f", saturateToInteger, Sign::Signed},
    {"fptoui", "I:f", convert, bitc::CAST_FPTOUI},
    {"fptoui.sat", "I:f", saturateToInteger, Sign::Unsigned},
    {"fptrunc", "F:f", convert, bitc::CAST_FPTRUNC},
    {"frem", "f:ff", arithmetic, Op::FRem},
    {"frexp", "?:f", splitExponent},
    {"fsub", "f:ff", arithmetic, Op::FSub},
    {"hypot", "f:ff", callOpenCl, ClOp::hypot},
    {"is.fpclass", "M:fn", isInClass},
    {"ldexp", "f:fI", loadExponent},
    {"llrint", "I:f", roundToInteger, ClOp::rint},
    {"llround", "I:f", roundToInteger, ClOp::round},
    {"log", "f:f", callOpenCl, ClOp::log},
    {"log10", "f:f", callOpenCl, ClOp::log10},
    {"log1p", "f:f", callOpenCl, ClOp::log1p},
    {"log2", "f:f", callOpenCl, ClOp::log2},
    {"lrint", "I:f", roundToInteger, ClOp::rint},
    {"lround", "I:f", roundToInteger, ClOp::round},
    {"maximum", "f:ff", extreme<expand::floatMax>, NanRule::Propagate},
    {"maximumnum", "f:ff", extreme<expand::floatMax>, NanRule::Ignore},
    {"maxnum", "f:ff", callOpenCl, ClOp::fmax},
    {"minimum", "f:ff", extreme<expand::floatMin>, NanRule::Propagate},
    {"minimumnum", "f:ff", extreme<expand::floatMin>, NanRule::Ignore},
    {"minnum", "f:ff", callOpenCl, ClOp::fmin},
    {"modf", "?:f", splitWhole},
    {"nearbyint", "f:f", callOpenCl, ClOp::rint},
    {"pow", "f:ff", callOpenCl, ClOp::pow},
    {"powi", "f:fI", integerPower},
    {"powi", "f:fn", integerPower},
    {"rint", "f:f", callOpenCl, ClOp::rint},
    {"round", "f:f", callOpenCl, ClOp::round},
    {"roundeven", "f:f", callOpenCl, ClOp::rint},
    {"rsqrt", "f:f", callOpenCl, ClOp::rsqrt},
    {"sin", "f:f", callOpenCl, ClOp::sin},
    {"sincos", "?:f", both<ClOp::sin, ClOp::cos>},
    {"sincospi", "?:f", both<ClOp::sinpi, ClOp::cospi>},
    {"sinh", "f:f", callOpenCl, ClOp::sinh},
    {"sitofp", "f:I", convert, bitc::CAST_SITOFP},
    {"sqrt", "f:f", callOpenCl, ClOp::sqrt},
    {"tan", "f:f", callOpenCl, ClOp::tan},
    {"tanh", "f:f", callOpenCl, ClOp::tanh},
    {"trunc", "f:f", callOpenCl, ClOp::trunc},
    {"uitofp", "f:I", convert, bitc::CAST_UITOFP},
};

}  // namespace

std::span<const Intrinsic> floatIntrinsics() { return kIntrinsics; }

}  // namespace spirula::from_llvm
