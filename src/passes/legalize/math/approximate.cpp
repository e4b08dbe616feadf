// The device's own instructions, for `native_` and `half_` functions and wherever the source allows
// more error than OpenCL does.
#include <algorithm>
#include <numbers>

#include "emit/floats.h"
#include "passes/legalize/math/builtins.h"

namespace spirula::legalize {
namespace {

using std::numbers::ln10;
using std::numbers::log2e;

struct Approximation {
  ClOp op;
  float bound;  // OpenCL's, in ULP.
  std::optional<GlslOp> glslOp = std::nullopt;
  bool takesDouble = false;
};

constexpr Approximation kApproximations[] = {
    {ClOp::sqrt, 3, GlslOp::Sqrt, true},
    {ClOp::rsqrt, 2, GlslOp::InverseSqrt, true},
    {ClOp::length, 3, GlslOp::Length, true},
    {ClOp::distance, 6, GlslOp::Distance, true},
    {ClOp::normalize, 4, std::nullopt, true},
    {ClOp::hypot, 4, std::nullopt, true},
    {ClOp::exp, 3, GlslOp::Exp},
    {ClOp::exp2, 3, GlslOp::Exp2},
    {ClOp::exp10, 3},
    {ClOp::log, 3, GlslOp::Log},
    {ClOp::log2, 3, GlslOp::Log2},
    {ClOp::log10, 3},
    {ClOp::pow, 16},
    {ClOp::pown, 16},
    {ClOp::powr, 16, GlslOp::Pow},
    {ClOp::sin, 4, GlslOp::Sin},
    {ClOp::cos, 4, GlslOp::Cos},
    {ClOp::tan, 5, GlslOp::Tan},
    {ClOp::asin, 4, GlslOp::Asin},
    {ClOp::acos, 4, GlslOp::Acos},
    {ClOp::atan, 5, GlslOp::Atan},
    {ClOp::atan2, 6, GlslOp::Atan2},
    {ClOp::sinh, 4, GlslOp::Sinh},
    {ClOp::cosh, 4, GlslOp::Cosh},
    {ClOp::tanh, 5},
};

// The `half_` functions and the `native_` ones both come in this order. The two gaps are divisions.
constexpr std::optional<ClOp> kFullPrecision[] = {
    ClOp::cos,   std::nullopt, ClOp::exp,    ClOp::exp2,  ClOp::exp10, ClOp::log,  ClOp::log2,
    ClOp::log10, ClOp::powr,   std::nullopt, ClOp::rsqrt, ClOp::sin,   ClOp::sqrt, ClOp::tan};

// GLSL's `Pow` leaves out a negative base and 0 to the power 0.
Expr power(Expr x, Expr y) {
  const Expr exponent = y.to(x.type()), size = builtin(ClOp::powr, {abs(x), exponent});
  const Expr isOdd = y.isFloat() ? glsl(GlslOp::Fract, {y * 0.5}) == 0.5 : (y & 1) != 0;
  return select(exponent == 0, 1, select(isOdd && x < 0, -size, size));
}

Expr composed(ClOp op, Expr x, Expr y) {
  switch (op) {
  case ClOp::normalize: return builtin(ClOp::fast_normalize, {x});
  case ClOp::hypot: return builtin(ClOp::sqrt, {mad(x, x, y * y)});
  case ClOp::exp10: return builtin(ClOp::exp2, {x * (ln10 * log2e)});
  case ClOp::log10: return builtin(ClOp::log2, {x}) * (1 / (ln10 * log2e));
  // Vulkan's is a quotient of exponentials, which overflow.
  case ClOp::tanh: return glsl(GlslOp::Tanh, {builtin(ClOp::fclamp, {x, -10, 10})});
  default: return power(x, y);
  }
}

}  // namespace

std::optional<Id> lowerApproximately(InstLowering& pass, Id id) {
  Module& m = pass.m;
  const view::ExtInst inst{m[id]};
  const ClOp op = inst.clOp();
  const Expr x = pass.f(inst.argument(0)), y = pass.f(inst.arguments.back().id(), Sign::Signed);
  FastMath fastMath = fastMathOf(m, id);
  if (op >= ClOp::half_cos && op <= ClOp::native_tan) {
    const size_t place = inst.number - static_cast<uint32_t>(ClOp::half_cos);
    const std::optional<ClOp> full = kFullPrecision[place % std::size(kFullPrecision)];
    const bool isBinary = inst.arguments.size() == 2;
    fastMath.flags |= kApproximate;
    if (!full) return pass.emitWith(fastMath, isBinary ? x / y : 1 / x);
    return pass.emitWith(fastMath, isBinary ? builtin(*full, {x, y}) : builtin(*full, {x}));
  }
  const Approximation* row = std::ranges::find(kApproximations, op, &Approximation::op);
  if (row == std::end(kApproximations) || !pass.target.isShader ||
      !fastMath.allowsMoreErrorThan(row->bound) || !pass.canCompute(x.type()) ||
      (isDouble(x) && !row->takesDouble)) {
    return std::nullopt;
  }
  if (row->glslOp) return becomeGlsl(m, id, *row->glslOp);
  fastMath.flags |= kApproximate;
  return pass.emitWith(fastMath, composed(op, x, y));
}

}  // namespace spirula::legalize
