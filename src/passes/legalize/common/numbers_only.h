// The instructions that the passes over pointers and images need not look at.
#pragma once

#include "analysis/memory_effects.h"
#include "ir/types.h"
#include "ir/views.h"

namespace spirula::legalize {

inline bool isMathOnNumbers(const Module& m, const view::ExtInst& call) {
  if (call.set == m.glslImport()) {
    const auto op = static_cast<GlslOp>(call.number);
    return op != GlslOp::Modf && op != GlslOp::Frexp &&
           (op < GlslOp::InterpolateAtCentroid || op > GlslOp::InterpolateAtOffset);
  }
  // A pointer for a second result comes last.
  return call.set == m.openClImport() && call.clOp() < ClOp::vloadn &&
         !isPointer(m, m.typeOf(call.arguments.back().id()));
}

inline constexpr OpcodeMask kMayHandlePointers([](Op op) {
  return !computesNumber(op) && op != Op::Branch && op != Op::BranchConditional;
});

// Whether it surely neither takes nor makes a pointer or a handle, or anything that holds one. An
// operand may still be a constant expression that has an address in it. Needs: no vector has
// pointers.
inline bool handlesOnlyNumbers(const Module& m, const Inst& inst) {
  if (computesNumber(inst.op)) return true;
  switch (inst.op) {
  case Op::Branch:
  case Op::BranchConditional:
  case Op::Switch:
  case Op::Return:
  case Op::VectorShuffle:
  case Op::VectorExtractDynamic:
  case Op::VectorInsertDynamic: return true;
  case Op::Phi:
  case Op::Select:
  case Op::CompositeConstruct:
  case Op::CompositeInsert: return m.opOf(inst.type) <= Op::TypeVector;
  case Op::CompositeExtract: return isVector(m, m.typeOf(view::CompositeExtract{inst}.composite));
  case Op::ExtInst: return isMathOnNumbers(m, {inst});
  default: return false;
  }
}

}  // namespace spirula::legalize
