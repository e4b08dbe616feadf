#include "passes/legalize/widths/doubles.h"

#include "emit/expand.h"
#include "emit/soft_float.h"

namespace spirula::legalize {
namespace {

using soft_float::Rounding;

Expr compareRanks(Op op, Expr x, Expr y) {
  switch (op) {
  case Op::FOrdEqual:
  case Op::FUnordEqual: return x == y;
  case Op::FOrdNotEqual:
  case Op::FUnordNotEqual: return x != y;
  case Op::FOrdLessThan:
  case Op::FUnordLessThan: return x < y;
  case Op::FOrdGreaterThan:
  case Op::FUnordGreaterThan: return x > y;
  case Op::FOrdLessThanEqual:
  case Op::FUnordLessThanEqual: return x <= y;
  default: return x >= y;
  }
}

// The ordered and the unordered form of each comparison take turns.
bool holdsForNan(Op op) {
  return (static_cast<int>(op) - static_cast<int>(Op::FOrdEqual)) % 2 != 0;
}

Expr compare(Op op, Expr x, Expr y) {
  const Expr holds = compareRanks(op, rankOf(x), rankOf(y));
  const Expr isUnordered = hasNanBits(x) || hasNanBits(y);
  return holdsForNan(op) ? isUnordered || holds : !isUnordered && holds;
}

}  // namespace

Id lowerDoubleOperation(InstLowering& pass, const Inst& inst) {
  const Expr x = pass.f(view::Unary{inst}.value);
  if (inst.op == Op::IsNan) return hasNanBits(x).id();
  if (inst.op == Op::IsInf) return (magnitudeBits(x) == infinityBits(kDouble)).id();

  const Expr y = pass.f(inst.operands().back().id());
  const auto call = [&](std::string_view name, Expr (*operation)(Expr, Expr, Rounding)) {
    const auto body = [&](ListRef<Expr> p) { return operation(p[0], p[1], Rounding::NearestEven); };
    return pass.callForLanes(name, inst.type, {x, y}, body).id();
  };
  switch (inst.op) {
  case Op::FAdd: return call("fadd", soft_float::add);
  case Op::FSub: return (x + -y).id();
  case Op::FMul: return call("fmul", soft_float::multiply);
  case Op::FDiv: return call("fdiv", soft_float::divide);
  case Op::VectorTimesScalar: return (x * y).id();
  case Op::Dot: return expand::reduceLanes(pass, expand::Combine::Add, (x * y).id());
  default:
    if (inst.op < Op::FOrdEqual || inst.op > Op::FUnordGreaterThanEqual) return {};
    const auto body = [&](ListRef<Expr> p) { return compare(inst.op, p[0], p[1]); };
    return pass.callForLanes(spec::nameOf(inst.op), inst.type, {x, y}, body).id();
  }
}

}  // namespace spirula::legalize
