#include "ir/fast_math.h"

#include <bit>

#include "ir/annotations.h"
#include "ir/types.h"

namespace spirula {

bool takesFastMath(const Module& m, const Inst& inst) {
  if (inst.op >= Op::FOrdEqual && inst.op <= Op::FUnordGreaterThanEqual) return true;
  const bool computes = inst.op == Op::FConvert || inst.op == Op::ExtInst ||
                        spec::of(inst.op).category == Category::Arithmetic;
  return computes && isFloat(m, inst.type);
}

Id fastMathAnnotations(Module& m, FastMath fastMath) {
  Id list;
  if (fastMath.flags != FPFastMathMode::None) {
    list = prependAnnotation(m, list, Op::Decorate, {Decoration::FPFastMathMode, fastMath.flags});
  }
  if (fastMath.maxError != 0) {
    const auto bits = std::bit_cast<uint32_t>(fastMath.maxError);
    list = prependAnnotation(m, list, Op::Decorate, {Decoration::FPMaxErrorDecorationINTEL, bits});
  }
  return list;
}

FastMath fastMathOf(const Module& m, Id inst) {
  const auto value = [&](Decoration each) { return decorationValue(m, inst, each).value_or(0); };
  return {static_cast<FPFastMathMode>(value(Decoration::FPFastMathMode)),
          std::bit_cast<float>(value(Decoration::FPMaxErrorDecorationINTEL))};
}

}  // namespace spirula
