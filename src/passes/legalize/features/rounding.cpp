#include "emit/soft_float.h"
#include "ir/fast_math.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/features/steps.h"

namespace spirula::legalize {

void roundDivideAndSqrt(Module& m, const Target& target) {
  // OpenCL rounds doubles correctly, and they have enough digits to be rounded again.
  const bool usesDoubles = kernelHas(target, Capability::Float64);
  constexpr soft_float::Rounding kNearest = soft_float::Rounding::NearestEven;
  Rewriter b(m);
  const auto visit = [&](Id id) {
    const Inst& inst = m[id];
    const bool isRoot = inst.op == Op::ExtInst && view::ExtInst{inst}.set == m.openClImport() &&
                        view::ExtInst{inst}.clOp() == ClOp::sqrt;
    if ((!isRoot && inst.op != Op::FDiv) || bitWidth(m, inst.type) != 32) return id;
    const FastMath given = fastMathOf(m, id);
    if (given.allows(isRoot ? kApproximate : FPFastMathMode::AllowRecip)) return id;
    Formula f(b);
    if (isRoot) {
      const Expr x = f(view::ExtInst{inst}.argument(0));
      if (!usesDoubles) return soft_float::sqrt(x, kNearest).id();
      const Expr wide = x.toFloat(64);
      return f.apply(ClOp::sqrt, wide.type(), {wide}).toFloat(32).id();
    }
    const Expr x = f(view::Binary{inst}.left), y = f(view::Binary{inst}.right);
    return (usesDoubles ? (x.toFloat(64) / y.toFloat(64)).toFloat(32)
                        : soft_float::divide(x, y, kNearest))
        .id();
  };
  for (Function& function : m.functions) b.rewrite(function, visit);
}

}  // namespace spirula::legalize
