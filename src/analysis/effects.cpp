#include "analysis/effects.h"

#include <algorithm>

#include "ir/types.h"
#include "ir/views.h"

namespace spirula {
namespace {

Id skipNames(const Module& m, Id annotation) {
  while (annotation && m.opOf(annotation) == Op::Name) annotation = m[annotation].annotations;
  return annotation;
}

}  // namespace

Effect effectOfExtended(const Module& m, const Inst& inst) {
  if (!m.isMathImport(view::ExtInst{inst}.set)) return Effect::SideEffects;
  bool touchesMemory = false;
  m.forEachId(inst, [&](Id operand) { touchesMemory |= isPointer(m, m.typeOf(operand)); });
  return touchesMemory ? Effect::SideEffects : Effect::Pure;
}

bool hasBindingDecoration(const Module& m, const Inst& inst) {
  for (Id at = skipNames(m, inst.annotations); at; at = skipNames(m, m[at].annotations)) {
    if (m.opOf(at) != Op::Decorate) return true;
    switch (view::Decorate{m[at]}.decoration) {
    case Decoration::NoSignedWrap:
    case Decoration::NoUnsignedWrap:
    case Decoration::FPFastMathMode:
    case Decoration::FPMaxErrorDecorationINTEL:
    case Decoration::NoContraction:
    case Decoration::RelaxedPrecision: break;
    default: return true;
    }
  }
  return false;
}

bool haveSameDecorations(const Module& m, const Inst& a, const Inst& b) {
  Id left = skipNames(m, a.annotations);
  Id right = skipNames(m, b.annotations);
  while (left != right) {
    if (!left || !right || m.opOf(left) != m.opOf(right) ||
        !std::ranges::equal(m[left].operands(), m[right].operands())) {
      return false;
    }
    left = skipNames(m, m[left].annotations);
    right = skipNames(m, m[right].annotations);
  }
  return true;
}

}  // namespace spirula
