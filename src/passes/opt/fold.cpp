#include "passes/opt/fold.h"

#include <algorithm>
#include <array>

#include "analysis/effects.h"
#include "analysis/integer_facts.h"
#include "ir/views.h"
#include "passes/opt/evaluate.h"

namespace spirula::opt {
namespace {

// spirv-opt would fold these as unsigned, since that is what our types say.
Id foldSignedExtreme(Module& m, const view::ExtInst& call, Id type) {
  const GlslOp op = call.glslOp();
  if (call.set != m.glslImport()) return {};
  if (op != GlslOp::SMin && op != GlslOp::SMax && op != GlslOp::SClamp) return {};
  const uint32_t width = bitWidth(m, type);
  std::array<int64_t, 3> x{};
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    const Id argument = call.argument(index);
    const auto bits = isFixedConstant(m, argument) ? splatBits(m, argument) : std::nullopt;
    if (!bits) return {};
    x.at(index) = signExtend(*bits, width);
  }
  const int64_t result = op == GlslOp::SMin ? std::min(x[0], x[1]) : std::max(x[0], x[1]);
  return bitsConstant(m, type,
                      (op == GlslOp::SClamp ? std::min(result, x[2]) : result) & lowBits(width));
}

}  // namespace

bool roundsToNearest(const Module& m) {
  return std::ranges::none_of(m.executionModes, [&](Id id) {
    const auto mode = view::Mode{m[id]}.mode;
    return mode == ExecutionMode::RoundingModeRTZ || mode == ExecutionMode::RoundingModeRTPINTEL ||
           mode == ExecutionMode::RoundingModeRTNINTEL;
  });
}

FoldOptions withLegalTypes(FoldOptions options, FunctionRef<bool(Capability)> has) {
  options.hasInt8 = has(Capability::Int8);
  options.hasInt16 = has(Capability::Int16);
  options.hasFloat16 = has(Capability::Float16);
  options.hasOtherFloats = false;
  return options;
}

Folder::Folder(Module& m, const FoldOptions& options, Emit emit)
    : m_(m),
      options_(options),
      emit_(emit),
      computesAll_(std::ranges::all_of(m.types(), [&](Id type) { return hasArithmetic(type); })) {}

bool Folder::hasArithmetic(Id type) const {
  const Inst& scalar = m_[scalarOf(m_, type)];
  if (scalar.op != Op::TypeInt && scalar.op != Op::TypeFloat) return true;
  const uint32_t width = bitWidth(m_, type);
  if (width >= 32) return true;
  if (scalar.op == Op::TypeInt) return width == 8 ? options_.hasInt8 : options_.hasInt16;
  return scalar.size == 1 ? options_.hasFloat16 : options_.hasOtherFloats;
}

bool Folder::isTransparent(const Inst& inst) const {
  return canCompute(inst.type) && (!inst.annotations || !hasBindingDecoration(m_, inst));
}

// In SPIR-V input, an operand's signedness may differ from the result's.
bool Folder::canStandFor(Id value, const Inst& inst) const {
  return m_.typeOf(value) == inst.type && !hasBindingDecoration(m_, inst);
}

Id Folder::dispatch(Inst& inst) {
  switch (inst.op) {
  case Op::CopyObject: return view::Unary{inst}.value;
  case Op::ExtInst: return foldSignedExtreme(m_, {inst}, inst.type);
  case Op::Select: return foldSelect(inst);
  case Op::CompositeExtract: return foldExtract(inst);
  case Op::CompositeInsert: return foldInsert(inst);
  case Op::CompositeConstruct: return foldConstruct(inst);
  case Op::VectorShuffle: return foldShuffle(inst);
  case Op::VectorExtractDynamic:
  case Op::VectorInsertDynamic: return foldDynamicIndex(inst);
  case Op::PtrOffset:
  case Op::AccessChain:
  case Op::InBoundsAccessChain:
  case Op::PtrAccessChain:
  case Op::InBoundsPtrAccessChain:
  case Op::GenericCastToPtr: return foldPointer(inst);
  case Op::IAdd:
  case Op::ISub:
  case Op::IMul:
  case Op::UDiv:
  case Op::UMod:
  case Op::SDiv:
  case Op::SRem:
  case Op::SMod:
  case Op::BitwiseAnd:
  case Op::BitwiseOr:
  case Op::BitwiseXor:
  case Op::ShiftLeftLogical:
  case Op::ShiftRightLogical:
  case Op::ShiftRightArithmetic: return foldArithmetic(inst);
  case Op::LogicalAnd:
  case Op::LogicalOr:
  case Op::LogicalEqual:
  case Op::LogicalNotEqual: return foldLogical(inst);
  case Op::LogicalNot: return foldNot(inst);
  case Op::Not:
  case Op::SNegate:
  case Op::FNegate: return foldInvolution(inst);
  case Op::UConvert:
  case Op::SConvert: return foldIntegerCast(inst);
  case Op::Bitcast: return foldBitcast(inst);
  default: return isIntegerComparison(inst.op) ? foldComparison(inst) : Id{};
  }
}

// A unary or binary operation on constants, lane by lane.
Id Folder::foldConstants(const Inst& inst) {
  if (inst.size == 0 || inst.size > 2 || inst.idBits != lowBits(inst.size)) return {};
  const Id left = inst.operands().front().id(), right = inst.operands().back().id();
  if (!isConstant(left) || !isConstant(right)) return {};
  const Id from = m_.typeOf(left);
  const uint32_t count = laneCount(m_, inst.type);
  const auto fits = [&](Id type) {
    const bool isNumber = isInt(m_, type) || isFloat(m_, type) || isBool(m_, type);
    return isNumber && bitWidth(m_, type) <= 64 && laneCount(m_, type) == count;
  };
  if (!fits(from) || !fits(inst.type) || !fits(m_.typeOf(right))) return {};
  if (!options_.roundsToNearest && isFloat(m_, inst.type) && inst.op != Op::Bitcast) return {};

  const auto evaluate = [&](Id first, Id second) {
    const Bits a = constantBits(m_, first);
    const Bits b = constantBits(m_, second);
    if (!a || !b) return Id{};
    const Bits bits = inst.size == 1 ? evaluateUnary(m_, inst.op, from, inst.type, *a)
                                     : evaluateBinary(m_, inst.op, from, *a, *b);
    return bits ? constant(scalarOf(m_, inst.type), *bits) : Id{};
  };
  if (!isVector(m_, inst.type)) return isVector(m_, from) ? Id{} : evaluate(left, right);
  if (!isVector(m_, from)) return {};
  std::vector<Id> lanes(count);
  for (uint32_t index = 0; index < count; ++index) {
    const Id first = constantPart(m_, left, index);
    lanes[index] = evaluate(first, constantPart(m_, right, index));
    if (!lanes[index]) return {};
  }
  return compositeConstant(m_, inst.type, lanes);
}

void Folder::putConstantLast(Inst& inst) const {
  const view::Binary operands{inst};
  if (!isConstant(operands.left)) return;
  inst.set(view::Binary::kLeft, operands.right);
  inst.set(view::Binary::kRight, operands.left);
}

Id Folder::foldInvolution(const Inst& inst) {
  const auto inner = match<view::Unary>(view::Unary{inst}.value, inst.op);
  return inner ? inner->value : Id{};
}

Id Folder::foldNot(const Inst& inst) {
  const Inst& inner = m_[view::Unary{inst}.value];
  const bool isLogical = inner.op == Op::LogicalEqual || inner.op == Op::LogicalNotEqual;
  if ((isLogical || isIntegerComparison(inner.op)) && isTransparent(inner)) {
    const Op other = inner.op == Op::LogicalEqual ? Op::LogicalNotEqual : Op::LogicalEqual;
    return emit_(isLogical ? other : negatedComparison(inner.op), inst.type, inner.operands());
  }
  return foldInvolution(inst);
}

Id Folder::foldLogical(Inst& inst) {
  putConstantLast(inst);
  const Id left = view::Binary{inst}.left, right = view::Binary{inst}.right;
  // The result for each value of `left`, if `right` is a constant, `left` or its negation.
  Bits rightIfFalse = bitsOf(right);
  Bits rightIfTrue = rightIfFalse;
  const auto negates = [&](Id a, Id b) {
    const auto negation = match<view::Unary>(a, Op::LogicalNot);
    return negation && negation->value == b;
  };
  if (left == right || negates(left, right) || negates(right, left)) {
    rightIfFalse = left == right ? 0 : 1;
    rightIfTrue = left == right ? 1 : 0;
  }
  if (!rightIfFalse || !rightIfTrue) return {};
  const bool ifFalse = evaluateInteger(inst.op, 1, 0, *rightIfFalse) == 1;
  const bool ifTrue = evaluateInteger(inst.op, 1, 1, *rightIfTrue) == 1;
  if (ifFalse == ifTrue) return boolean(inst.type, ifTrue);
  return ifTrue ? left : emit_(Op::LogicalNot, inst.type, {left});
}

Id Folder::foldSelect(const Inst& inst) {
  const auto [select, condition, ifTrue, ifFalse] = view::Select{inst};
  if (const Bits bits = bitsOf(condition)) return *bits != 0 ? ifTrue : ifFalse;
  if (ifTrue == ifFalse || m_.opOf(ifFalse) == Op::Undef) return ifTrue;
  if (m_.opOf(ifTrue) == Op::Undef) return ifFalse;
  if (const auto negation = match<view::Unary>(condition, Op::LogicalNot)) {
    return emit_(Op::Select, inst.type, {negation->value, ifFalse, ifTrue});
  }
  if (m_.typeOf(condition) != inst.type) return {};
  if (options_.spreadsUndefined && !(isConstant(ifTrue) && isConstant(ifFalse))) return {};
  if (bitsOf(ifFalse) == 0) return emit_(Op::LogicalAnd, inst.type, {condition, ifTrue});
  if (bitsOf(ifTrue) == 1) return emit_(Op::LogicalOr, inst.type, {condition, ifFalse});
  if (bitsOf(ifTrue) == 0 && bitsOf(ifFalse) == 1)
    return emit_(Op::LogicalNot, inst.type, {condition});
  return {};
}

Id Folder::foldBitcast(const Inst& inst) {
  const Id value = view::Unary{inst}.value;
  if (m_.typeOf(value) == inst.type) return value;
  const auto inner = match<view::Unary>(value, Op::Bitcast);
  if (!inner) return {};
  const Id from = m_.typeOf(inner->value);
  if (from == inst.type) return inner->value;
  // Between vectors, one's lane count must be a multiple of the other's.
  const bool fits = laneCount(m_, from) % laneCount(m_, inst.type) == 0 ||
                    laneCount(m_, inst.type) % laneCount(m_, from) == 0;
  const bool areNumbers =
      !isPointer(m_, scalarOf(m_, from)) && !isPointer(m_, scalarOf(m_, inst.type));
  const bool areTyped = pointeeOf(m_, from) && pointeeOf(m_, inst.type) &&
                        storageOf(m_, from) == storageOf(m_, inst.type);
  return (areNumbers && fits) || areTyped ? emit_(Op::Bitcast, inst.type, {inner->value}) : Id{};
}

Id Folder::foldPointer(const Inst& inst) {
  switch (inst.op) {
  case Op::GenericCastToPtr: {
    const auto inner = match<view::Unary>(view::Unary{inst}.value, Op::PtrCastToGeneric);
    return inner ? inner->value : Id{};
  }
  case Op::PtrOffset: {
    const view::PtrOffset offset{inst};
    return offset.stride == 0 || bitsOf(offset.index) == 0 ? offset.base : Id{};
  }
  default: {
    const view::AccessChain chain{inst};
    const bool steps = inst.op == Op::PtrAccessChain || inst.op == Op::InBoundsPtrAccessChain;
    const bool stays = steps ? chain.indices.size() == 1 && bitsOf(chain.indices[0].id()) == 0
                             : chain.indices.empty();
    return stays ? chain.base : Id{};
  }
  }
}

}  // namespace spirula::opt
