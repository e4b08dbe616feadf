#include "passes/opt/fold.h"

namespace spirula::opt {
namespace {

// How far a rule follows a chain of offsets, which keeps the time linear.
constexpr uint32_t kMaxOffsets = 8;

}  // namespace

Id Folder::foldLoad(const Inst& inst) {
  Id pointer = view::Load{inst}.pointer;
  uint64_t offset = 0;
  for (uint32_t step = 0; step < kMaxOffsets; ++step) {
    const Inst& maker = m_[pointer];
    const bool isConstantOffset =
        maker.op == Op::SpecConstantOp && view::SpecConstantOp{maker}.op == Op::PtrOffset;
    if (maker.op == Op::PtrOffset || isConstantOffset) {
      const view::PtrOffset each{maker};
      const std::optional<int64_t> index = constantSigned(m_, each.index);
      if (!index) return {};
      offset += static_cast<uint64_t>(*index) * each.stride;
      pointer = each.base;
    } else if (maker.op == Op::PtrCastToGeneric || maker.op == Op::Bitcast) {
      pointer = view::Unary{maker}.value;
    } else {
      break;
    }
  }
  const bool isTable =
      isVariableOp(m_.opOf(pointer)) && hasDecoration(m_, pointer, Decoration::Constant);
  const Id content = isTable ? initializerOf(m_, pointer) : Id{};
  if (!content) return {};
  if (const Id whole = constantAt(content, offset, inst.type)) return whole;
  if (!isVector(m_, inst.type)) return {};
  const Id scalar = scalarOf(m_, inst.type);
  std::vector<Id> lanes(laneCount(m_, inst.type));
  for (Id& lane : lanes) {
    lane = constantAt(content, offset, scalar);
    if (!lane) return {};
    offset += layout_.sizeOf(scalar);
  }
  return compositeConstant(m_, inst.type, lanes);
}

// The part of a constant that has this place and type, or none.
Id Folder::constantAt(Id value, uint64_t offset, Id type) {
  while (offset < layout_.sizeOf(m_.typeOf(value))) {
    const Id whole = m_.typeOf(value);
    if (offset == 0 && whole == type) return isConstant(value) ? value : Id{};
    if (!partType(m_, whole)) break;
    const uint64_t index = layout_.partAt(whole, offset);
    if (index >= partCount(m_, whole).value_or(0)) break;
    offset -= layout_.offsetOf(whole, index);
    value = constantPart(m_, value, static_cast<uint32_t>(index));
    if (!value) break;
  }
  return {};
}

}  // namespace spirula::opt
