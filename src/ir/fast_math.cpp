#include "ir/fast_math.h"

#include <bit>

#include "ir/annotations.h"
#include "ir/types.h"
#include "ir/views.h"

namespace spirula {

bool takesFastMath(const Module& m, const Inst& inst) {
  if (inst.op >= Op::FOrdEqual && inst.op <= Op::FUnordGreaterThanEqual) return true;
  const bool computes = inst.op == Op::FConvert || inst.op == Op::ExtInst ||
                        spec::of(inst.op).category == Category::Arithmetic;
  if (!computes) return false;
  const bool isMatrix = m.opOf(inst.type) == Op::TypeCooperativeMatrixKHR;
  return isFloat(m, isMatrix ? partType(m, inst.type) : inst.type);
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

FastMath fastMathIn(const Module& m, Id annotations) {
  FastMath found;
  for (Id note = annotations; note; note = m[note].annotations) {
    if (m.opOf(note) != Op::Decorate) continue;
    const view::Decorate given{m[note]};
    if (given.decoration == Decoration::NoContraction) return {};
    if (given.decoration == Decoration::FPFastMathMode) {
      found.flags |= static_cast<FPFastMathMode>(given.parameters[0].word);
    } else if (given.decoration == Decoration::FPMaxErrorDecorationINTEL) {
      found.maxError = std::bit_cast<float>(given.parameters[0].word);
    }
  }
  return found;
}

}  // namespace spirula
