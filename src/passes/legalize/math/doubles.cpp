// The functions that a device would have as instructions, on an f64 that it lacks. All others are
// made of these and of arithmetic, which the pass `widths` emulates.
#include <algorithm>

#include "emit/soft_float.h"
#include "passes/legalize/math/builtins.h"

namespace spirula::legalize {
namespace {

using soft_float::Rounding;

Expr cross(Expr x, Expr y) {
  return x.formula().fromLanes(x.type(), [&](uint32_t lane) {
    if (lane == 3) return x.lane(0).like(0);
    const uint32_t next = (lane + 1) % 3, last = (lane + 2) % 3;
    return x.lane(next) * y.lane(last) - x.lane(last) * y.lane(next);
  });
}

}  // namespace

std::optional<Expr> lowerEmulatedDouble(InstLowering& pass, const Inst& inst) {
  const view::ExtInst given{inst};
  const auto operand = [&](size_t index) {
    return pass.f(given.argument(std::min(index, given.arguments.size() - 1)));
  };
  const Expr x = operand(0), y = operand(1), z = operand(2);
  const auto call = [&](std::string_view name, Expr (*operation)(Expr, Rounding),
                        Rounding rounding) {
    const auto body = [&](ListRef<Expr> p) { return operation(p[0], rounding); };
    return pass.callForLanes(name, inst.type, {x}, body);
  };
  switch (given.clOp()) {
  case ClOp::ceil: return call("ceil", soft_float::roundToWhole, Rounding::Upward);
  case ClOp::floor: return call("floor", soft_float::roundToWhole, Rounding::Downward);
  case ClOp::trunc: return call("trunc", soft_float::roundToWhole, Rounding::TowardZero);
  case ClOp::rint: return call("rint", soft_float::roundToWhole, Rounding::NearestEven);
  case ClOp::round: return call("round", soft_float::roundToWhole, Rounding::NearestAway);
  case ClOp::sqrt: return call("sqrt", soft_float::sqrt, Rounding::NearestEven);
  case ClOp::rsqrt: return 1 / builtin(ClOp::sqrt, {x});
  case ClOp::mad: return x * y + z;
  case ClOp::fmin:
  case ClOp::fmin_common: return select(y < x || hasNanBits(x), y, x);
  case ClOp::fmax:
  case ClOp::fmax_common: return select(x < y || hasNanBits(x), y, x);
  case ClOp::fclamp: return builtin(ClOp::fmin, {builtin(ClOp::fmax, {x, y}), z});
  case ClOp::mix: return x + (y - x) * z;
  case ClOp::step: return select(y < x, 0, x.like(1));
  case ClOp::smoothstep: {
    const Expr t = builtin(ClOp::fclamp, {(z - x) / (y - x), 0, 1});
    return t * t * (3 - 2 * t);
  }
  case ClOp::cross: return cross(x, y);
  case ClOp::fast_length: return pass.f.apply(ClOp::length, inst.type, {x});
  case ClOp::fast_distance: return pass.f.apply(ClOp::distance, inst.type, {x, y});
  case ClOp::fast_normalize: return builtin(ClOp::normalize, {x});
  default: return std::nullopt;
  }
}

}  // namespace spirula::legalize
