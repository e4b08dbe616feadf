#include "analysis/speculation.h"

#include "analysis/effects.h"
#include "analysis/memory_effects.h"
#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/types.h"

namespace spirula {
namespace {

bool isNumber(const Module& m, Id type) {
  return isInt(m, type) || isFloat(m, type) || isBool(m, type);
}

// Neither zero, nor the -1 that may overflow.
bool isHarmlessDivisor(const Module& m, Id divisor) {
  const uint64_t bits = splatBits(m, divisor).value_or(0);
  return bits != 0 && bits != lowBits(bitWidth(m, m.typeOf(divisor)));
}

bool promisesNoWrap(const Module& m, Id id) {
  return hasDecoration(m, id, Decoration::NoSignedWrap) ||
         hasDecoration(m, id, Decoration::NoUnsignedWrap);
}

}  // namespace

bool isSpeculatable(const Module& m, Id id) {
  const Inst& inst = m[id];
  if (!inst.type || !isNumber(m, inst.type)) return false;
  switch (inst.op) {
  case Op::UDiv:
  case Op::SDiv:
  case Op::UMod:
  case Op::SRem:
  case Op::SMod: return isHarmlessDivisor(m, view::Binary{inst}.right);
  case Op::ConvertFToU:
  case Op::ConvertFToS: return false;
  case Op::Select:
  case Op::Bitcast:
  case Op::CompositeConstruct:
  case Op::CompositeExtract:
  case Op::CompositeInsert:
  case Op::VectorShuffle:
  case Op::FmaKHR: return true;
  case Op::ExtInst: return effectOfExtended(m, inst) == Effect::Pure;
  default: return computesNumber(inst.op) && !(inst.annotations && promisesNoWrap(m, id));
  }
}

bool isAlwaysInBounds(const Module& m, Id pointer) {
  const bool isChain = m.opOf(pointer) == Op::AccessChain;
  const Id variable = isChain ? view::AccessChain{m[pointer]}.base : pointer;
  if (m.opOf(variable) != Op::Variable || hasDecoration(m, variable, Decoration::Binding)) {
    return false;
  }
  Id type = dataTypeOf(m, variable);
  for (const Operand index : isChain ? view::AccessChain{m[pointer]}.indices : Operands{}) {
    const std::optional<uint64_t> part = constantBits(m, index.id());
    if (!part || *part >= partCount(m, type).value_or(0)) return false;
    type = partType(m, type, *part);
  }
  return true;
}

}  // namespace spirula
