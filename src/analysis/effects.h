// What the optimiser may do with an instruction.
#pragma once

#include "ir/module.h"

namespace spirula {

// A load, a store or a bulk memory instruction that has no memory operands but those about
// alignment and caching.
inline bool isPlainAccess(const Inst& inst) {
  constexpr auto kHints = static_cast<uint32_t>(MemoryAccess::Aligned) |
                          static_cast<uint32_t>(MemoryAccess::Nontemporal);
  const uint32_t index = inst.op == Op::Load ? 1 : inst.op == Op::Store ? 2 : 3;
  return index >= inst.size || (inst.word(index) & ~kHints) == 0;
}

// Float operations are left out, as the payload of a NaN may depend on the order.
inline bool isCommutative(Op op) {
  switch (op) {
  case Op::IAdd:
  case Op::IMul:
  case Op::BitwiseAnd:
  case Op::BitwiseOr:
  case Op::BitwiseXor:
  case Op::IEqual:
  case Op::INotEqual:
  case Op::LogicalAnd:
  case Op::LogicalOr:
  case Op::LogicalEqual:
  case Op::LogicalNotEqual: return true;
  default: return false;
  }
}

Effect effectOfExtended(const Module& m, const Inst& inst);

// Like `OpSpec::effect`, but it looks into extended instructions and at volatile accesses, so it is
// never `Extended`.
inline Effect effectOf(const Module& m, const Inst& inst) {
  const Effect effect = spec::of(inst.op).effect;
  if (effect == Effect::Extended) return effectOfExtended(m, inst);
  return inst.op == Op::Load && !isPlainAccess(inst) ? Effect::SideEffects : effect;
}

// It has a decoration that changes its result, or says something that must stay attached to it.
bool hasBindingDecoration(const Module& m, const Inst& inst);
bool haveSameDecorations(const Module& m, const Inst& a, const Inst& b);

}  // namespace spirula
