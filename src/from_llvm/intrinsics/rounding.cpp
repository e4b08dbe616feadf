// Rounding other than to nearest even. SPIR-V has it only for conversions, so arithmetic is done in
// doubles, which keep all that decides the rounding of a narrower float, and then converted.

#include <algorithm>
#include <optional>
#include <vector>

#include "from_llvm/intrinsics/intrinsics.h"
#include "ir/annotations.h"

namespace spirula::from_llvm {
namespace {

struct Rounding {
  std::string_view name;
  std::optional<FPRoundingMode> mode;  // SPIR-V has none for ties away from zero.
  ClOp toWhole;
};

constexpr Rounding kRoundings[] = {
    {"round.towardzero", FPRoundingMode::RTZ, ClOp::trunc},
    {"round.upward", FPRoundingMode::RTP, ClOp::ceil},
    {"round.downward", FPRoundingMode::RTN, ClOp::floor},
    {"round.tonearestaway", std::nullopt, ClOp::round},
};

Id bitsOf(Builder& b, Id value) {
  const Id type = b.m.typeOf(value);
  return b.bitcast(value, withScalar(b.m, type, intType(b.m, bitWidth(b.m, type))));
}

// `nearest` narrows a float with ties to even. It differs only halfway between two neighbours.
Id roundTiesAway(Builder& b, Id nearest) {
  Module& m = b.m;
  const Id exact = m[nearest].id(0), type = m.typeOf(nearest), wide = m.typeOf(exact);
  const Id inner = b.emit(Op::FConvert, type, {exact});
  decorate(m, inner, Decoration::FPRoundingMode, {FPRoundingMode::RTZ});
  const Id outer = b.bitcast(b.binary(Op::IAdd, bitsOf(b, inner), 1), type);
  const Id below = b.binary(Op::FSub, exact, b.floatCast(inner, wide));
  const Id above = b.binary(Op::FSub, b.floatCast(outer, wide), exact);
  return b.select(b.compare(Op::FOrdEqual, below, above), outer, nearest);
}

Id roundConversion(Builder& b, Id conversion, const Rounding& rounding) {
  const Op op = b.m.opOf(conversion);
  if (op == Op::FConvert && !rounding.mode) return roundTiesAway(b, conversion);
  if (!rounding.mode || (op != Op::FConvert && op != Op::ConvertSToF && op != Op::ConvertUToF)) {
    refuse("SPIR-V cannot apply '{}' to this operation", rounding.name);
  }
  decorate(b.m, conversion, Decoration::FPRoundingMode, {*rounding.mode});
  return conversion;
}

// An inexact sum takes its odd neighbour, which no narrower float and no tie between two can equal.
Id addToOdd(Builder& b, Id left, Id right) {
  const Id type = b.m.typeOf(left), zero = floatConstant(b.m, type, 0);
  const Id sum = b.binary(Op::FAdd, left, right);
  const Id rightPart = b.binary(Op::FSub, sum, left);
  const Id leftError = b.binary(Op::FSub, left, b.binary(Op::FSub, sum, rightPart));
  const Id error = b.binary(Op::FAdd, leftError, b.binary(Op::FSub, right, rightPart));

  const Id bits = bitsOf(b, sum);
  const Id isTooLarge =
      b.compare(Op::SLessThan, b.binary(Op::BitwiseXor, bits, bitsOf(b, error)), 0);
  const Id truncated = b.binary(Op::ISub, bits, b.intCast(isTooLarge, b.m.typeOf(bits)));
  const Id odd = b.bitcast(b.binary(Op::BitwiseOr, truncated, 1), type);
  return b.select(b.compare(Op::FOrdNotEqual, error, zero), odd, sum);
}

Id add(Builder& b, Id left, Id right, const Rounding& rounding) {
  if (rounding.mode != FPRoundingMode::RTN) return addToOdd(b, left, right);
  // Only this mode makes -0 of terms that cancel.
  const Id negated = b.unary(Op::FNegate, left);
  return b.unary(Op::FNegate, addToOdd(b, negated, b.unary(Op::FNegate, right)));
}

bool isArithmetic(std::string_view name) {
  constexpr std::string_view kNames[] = {"fadd", "fsub", "fmul", "fdiv", "sqrt", "fma", "fmuladd"};
  return std::ranges::find(kNames, name) != std::end(kNames);
}

// A product is exact. An inexact quotient or root is too far from any narrower float to round to
// it.
Id computeInDoubles(Builder& b, std::string_view name, Ids x, const Rounding& rounding) {
  if (name == "fadd") return add(b, x[0], x[1], rounding);
  if (name == "fsub") return add(b, x[0], b.unary(Op::FNegate, x[1]), rounding);
  if (name == "fdiv") return b.binary(Op::FDiv, x[0], x[1]);
  if (name == "sqrt") return b.extInst(ClOp::sqrt, b.m.typeOf(x[0]), {x[0]});
  const Id product = b.binary(Op::FMul, x[0], x[1]);
  return name == "fmul" ? product : add(b, product, x[2], rounding);
}

Id roundArithmetic(std::string_view name, const IntrinsicCall& call, const Rounding& rounding) {
  Builder& b = call.b;
  const Target& target = call.context.target;
  // A shader's doubles need not be precise.
  if (bitWidth(b.m, call.type) > 32 || target.isShader || !target.allows(Capability::Float64)) {
    refuse(
        "arithmetic with '{}' is only possible on floats of at most 32 bits, for OpenCL with "
        "doubles",
        rounding.name);
  }
  const Id wide = withScalar(b.m, call.type, floatType(b.m, 64));
  std::vector<Id> operands(call.arguments.begin(), call.arguments.end());
  for (Id& operand : operands) operand = b.floatCast(operand, wide);
  const Id result = computeInDoubles(b, name, operands, rounding);
  return roundConversion(b, b.floatCast(result, call.type), rounding);
}

}  // namespace

Id lowerIntrinsic(const Intrinsic& intrinsic, const IntrinsicCall& call) {
  const Rounding* rounding = std::ranges::find(kRoundings, call.option, &Rounding::name);
  // A remainder is exact.
  if (rounding == std::end(kRoundings) || intrinsic.name == "frem") return intrinsic.lower(call);
  if (isArithmetic(intrinsic.name)) return roundArithmetic(intrinsic.name, call, *rounding);
  if (intrinsic.name.ends_with("rint") || intrinsic.name == "nearbyint") {
    IntrinsicCall directed = call;
    directed.detail = static_cast<uint32_t>(rounding->toWhole);
    return intrinsic.lower(directed);
  }
  const Id result = intrinsic.lower(call);
  return result ? roundConversion(call.b, result, *rounding) : result;
}

}  // namespace spirula::from_llvm
