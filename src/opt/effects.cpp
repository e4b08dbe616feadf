#include "opt/effects.h"

#include <algorithm>

#include "ir/types.h"

namespace spirula::opt {
namespace {

Effect effectOfExtended(const Module& m, const Inst& inst) {
  const std::string_view set = m[inst.id(0)].string(0);
  if (set != "OpenCL.std" && set != "GLSL.std.450") return Effect::SideEffects;
  bool touchesMemory = false;
  m.forEachId(inst, [&](Id operand) {
    const Id type = m.typeOf(operand);
    touchesMemory |= type && isPointer(m, type);
  });
  return touchesMemory ? Effect::SideEffects : Effect::Pure;
}

Id skipNames(const Module& m, Id annotation) {
  while (annotation && m.opOf(annotation) == Op::Name) annotation = m[annotation].annotations;
  return annotation;
}

}  // namespace

Effect effectOf(const Module& m, const Inst& inst) {
  const Effect effect = spec::of(inst.op).effect;
  if (effect == Effect::Extended) return effectOfExtended(m, inst);
  return inst.op == Op::Load && !isPlainAccess(inst) ? Effect::SideEffects : effect;
}

MemoryAccess memoryAccessOf(const Inst& inst) {
  uint32_t index = 3;
  if (inst.op == Op::Load) index = 1;
  if (inst.op == Op::Store) index = 2;
  return index < inst.size ? inst.as<MemoryAccess>(index) : MemoryAccess::None;
}

bool isPlainAccess(const Inst& inst) {
  constexpr auto kHints = static_cast<uint32_t>(MemoryAccess::Aligned) |
                          static_cast<uint32_t>(MemoryAccess::Nontemporal);
  return (static_cast<uint32_t>(memoryAccessOf(inst)) & ~kHints) == 0;
}

bool hasBindingDecoration(const Module& m, const Inst& inst) {
  for (Id at = skipNames(m, inst.annotations); at; at = skipNames(m, m[at].annotations)) {
    if (m.opOf(at) != Op::Decorate) return true;
    switch (m[at].as<Decoration>(0)) {
    case Decoration::NoSignedWrap:
    case Decoration::NoUnsignedWrap:
    case Decoration::FPFastMathMode:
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

}  // namespace spirula::opt
