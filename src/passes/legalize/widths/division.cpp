#include "passes/legalize/widths/division.h"

#include <bit>
#include <vector>

namespace spirula::legalize {
namespace {

// One bit of the quotient a round, from the first that can be set.
Expr longDivision(Expr dividend, Expr divisor) {
  Formula& f = dividend.formula();
  const auto zerosOf = [](Expr x) { return builtin(ClOp::clz, {x}).toInt(32).asSigned(); };
  const Expr rounds = greater(zerosOf(divisor | 1) - zerosOf(dividend), 0);
  const std::vector<Id> last = f.b.doWhile(
      {dividend.like(0).id(), dividend.id(), (divisor << rounds).id(), rounds.id()},
      [&](std::vector<Id>& carried) {
        const Expr quotient = f(carried[0]), rest = f(carried[1]), step = f(carried[2]);
        const Expr left = f(carried[3]), fits = rest >= step;
        carried = {(quotient << 1 | fits.to(quotient.type())).id(),
                   select(fits, rest - step, rest).id(), (step >> 1).id(), (left - 1).id()};
        return (left != 0).id();
      });
  return f(last[0]);
}

// Indices and sizes are wide in type, but seldom in value.
Expr unsignedQuotient(Expr x, Expr y) {
  Formula& f = x.formula();
  return f(f.b.ifThenElse((((x | y) >> 32) == 0).id(),
                          [&] { return (x.toInt(32) / y.toInt(32)).to(x.type()).id(); },
                          [&] { return longDivision(x, y).id(); }));
}

// One word of `x` a round, which takes a single row of limbs.
Expr longProduct(Expr x, Expr y) {
  Formula& f = x.formula();
  return f(f.b.doWhile({x.like(0).id(), x.id(), y.id()}, [&](std::vector<Id>& carried) {
    const Expr product = f(carried[0]), rest = f(carried[1]), step = f(carried[2]);
    carried = {(product + rest.toInt(32).to(rest.type()) * step).id(), (rest >> 32).id(),
               (step << 32).id()};
    return (f(carried[1]) != 0).id();
  })[0]);
}

}  // namespace

Id multiplyWide(InstLowering& pass, const Inst& inst) {
  const view::Binary operands{inst};
  return pass
      .callForLanes("multiply", inst.type, {pass.f(operands.left), pass.f(operands.right)},
                    [](ListRef<Expr> p) { return longProduct(p[0], p[1]); })
      .id();
}

Id divideWide(InstLowering& pass, const Inst& inst) {
  const bool isUnsigned = inst.op == Op::UDiv || inst.op == Op::UMod;
  const Sign sign = isUnsigned ? Sign::Unsigned : Sign::Signed;
  const view::Binary operands{inst};
  const Expr x = pass.f(operands.left, sign), y = pass.f(operands.right, sign);
  const auto magnitude = [](Expr value) { return select(value < 0, -value, value).asUnsigned(); };

  const std::optional<uint64_t> fixed = splatBits(pass.m, operands.right);
  const bool isShift = fixed && std::has_single_bit(*fixed);
  if (isShift && inst.op == Op::UMod) return (x & (*fixed - 1)).id();
  const Expr size =
      isShift ? magnitude(x) >> std::countr_zero(*fixed)
              : pass.callForLanes("divide", inst.type, {magnitude(x), magnitude(y)},
                                  [](ListRef<Expr> p) { return unsignedQuotient(p[0], p[1]); });
  const Expr differInSign = (x ^ y) < 0;
  const Expr quotient = select(differInSign, -size, size);
  if (inst.op == Op::UDiv || inst.op == Op::SDiv) return quotient.id();
  const Expr rest = x - quotient * y;
  return (inst.op == Op::SMod ? select(differInSign && rest != 0, rest + y, rest) : rest).id();
}

}  // namespace spirula::legalize
