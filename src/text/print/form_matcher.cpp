#include "text/print/form_matcher.h"

#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/types.h"
#include "text/dialect_enums.h"

namespace spirula::text {

std::optional<Decoration> aliasingDemand(Declarations& declarations, Id pointer) {
  const Module& m = declarations.m;
  const auto isNative = [&](Id type) { return declarations.of(type).traits == kPointers; };
  if (!isNative(pointer)) return std::nullopt;
  Id inner = pointeeOf(m, pointer);
  if (m.opOf(inner) == Op::TypeArray && declarations.of(inner).traits != kStandIns)
    inner = partType(m, inner);
  if (isNative(inner) && storageOf(m, inner) == StorageClass::PhysicalStorageBuffer) {
    return Decoration::AliasedPointer;
  }
  if (storageOf(m, pointer) == StorageClass::PhysicalStorageBuffer) return Decoration::Aliased;
  return std::nullopt;
}

bool FormMatcher::looksAtConstants(const OpRow& row) {
  if (row.form == nullptr) return false;
  return row.form->result.kind == TypeRule::Indexed ||
         std::ranges::any_of(row.form->slots, [](const Slot& slot) {
           return slot.kind == SlotKind::EnumConstant || slot.rule.kind == TypeRule::Indexed ||
                  slot.demand == Demand::Constant || slot.demand == Demand::Size;
         });
}

const OpRow* FormMatcher::findRowOf(const Inst& inst) {
  if (inst.op != Op::ExtInst) return findRow(inst.op);
  const spec::ExtSetSpec* set = extSetOf(m_, inst);
  const view::ExtInst call{inst};
  if (set == nullptr || declarations_.of(call.set).spelling != Spelling::Inline) return nullptr;
  return findRow(set->set, call.number);
}

const OpRow* FormMatcher::match(const Inst& inst) {
  inst_ = &inst;
  row_ = findRowOf(inst);
  if (row_ == nullptr || !shareOperands() || (inst.type && !hasTraits(inst.type))) return nullptr;
  for (uint8_t index = 0; index < slotCount_; ++index) {
    if (!matchSlot(index)) return nullptr;
  }
  return matchType(inst.type, row_->form->result) && passesUpstreamChecks() ? row_ : nullptr;
}

bool FormMatcher::shareOperands() {
  std::span<const Operand> rest =
      inst_->operands(row_->op == Op::ExtInst ? view::ExtInst::kArguments : 0);
  const std::array<Slot, kMaxSlots>& slots = row_->form->slots;
  for (slotCount_ = 0; slotCount_ < kMaxSlots && slots[slotCount_].kind != SlotKind::None;
       ++slotCount_) {
    const Slot& slot = slots[slotCount_];
    size_t count = 1;
    if (slot.kind == SlotKind::Values || slot.kind == SlotKind::Indices) {
      count = rest.size();
    } else if (slot.kind == SlotKind::Alignment) {
      const std::span<const Operand> access = slots_[slotCount_ - 1];
      count =
          !access.empty() && hasBits(MemoryAccess{access[0].word}, MemoryAccess::Aligned) ? 1 : 0;
    } else if (rest.empty() && slot.isOptional()) {
      count = 0;
    }
    if (count > rest.size()) return false;
    slots_[slotCount_] = rest.first(count);
    rest = rest.subspan(count);
  }
  return rest.empty();
}

bool FormMatcher::matchSlot(uint8_t index) {
  const Slot& slot = row_->form->slots[index];
  if (slot.holdsValues()) return matchValues(index);
  if (slots_[index].empty()) return slot.kind != SlotKind::Indices;
  const Operand first = slots_[index][0];
  switch (slot.kind) {
  case SlotKind::EnumConstant: {
    const std::optional<uint32_t> value = declarations_.plainWord(first.id());
    return value && dialectHas(slot.enumKind, *value);
  }
  case SlotKind::Enum:
  case SlotKind::OptionalEnum:
  case SlotKind::QuotedMask: return matchEnum(slot, first.word);
  case SlotKind::Symbol: return m_.opOf(first.id()) == Op::Function;
  case SlotKind::Type: return isTypeOp(m_.opOf(first.id())) && hasTraits(first.id());
  case SlotKind::ResultStorage:
    return declarations_.of(inst_->type).traits == kPointers &&
           storageOf(m_, inst_->type) == StorageClass{first.word};
  default: return true;
  }
}

bool FormMatcher::matchEnum(const Slot& slot, uint32_t value) const {
  if (slot.enumKind == OperandKind::MemoryAccess) return isPlainAccess(value);
  if (slot.enumKind != OperandKind::ImageOperands) return dialectHas(slot.enumKind, value);
  // Upstream's verifier knows only these.
  const ImageOperands mask{value};
  if (mask == ImageOperands::Lod || mask == ImageOperands::Grad) {
    return inst_->op == Op::ImageSampleExplicitLod;
  }
  return mask == ImageOperands::None || mask == ImageOperands::Bias;
}

bool FormMatcher::matchValues(uint8_t index) {
  const Slot& slot = row_->form->slots[index];
  for (const Operand operand : slots_[index]) {
    const Inst& value = m_[operand.id()];
    if (!value.type || value.op == Op::Function) return false;
    const uint16_t traits = declarations_.of(value.type).traits;
    if ((traits & (~row_->traits | kVoid)) != 0) return false;
    if (slot.rule.kind != TypeRule::None && !matchType(value.type, slot.rule)) return false;
    if (slot.demand == Demand::Unsigned && (traits & kSigned) != 0) return false;
    if (slot.demand == Demand::Constant && !isConstant(operand.id())) return false;
    if (slot.demand == Demand::Size && (!isConstant(operand.id()) || (traits & kVectors) != 0))
      return false;
  }
  return true;
}

bool FormMatcher::isConstant(Id value) {
  return !locals_.isLocal(value) && declarations_.of(value).spelling == Spelling::Inline;
}

// Upstream cannot look inside a stand-in, and selects a member only by a plain constant.
Id FormMatcher::walk(Id type, Operands indices, bool areLiterals) {
  for (const Operand index : indices) {
    if (!type || isStandIn(type)) return {};
    if (!areLiterals && m_.opOf(type) == Op::TypeStruct && !isConstant(index.id())) return {};
    type = partByRule(m_, areLiterals ? TypeRule::Extracted : TypeRule::Indexed, type, {index});
  }
  return type;
}

bool FormMatcher::matchType(Id type, TypeRule rule) {
  if (rule.kind == TypeRule::None) return true;
  if (rule.kind == TypeRule::Bool) return declarations_.of(type).traits == kBools;
  if (rule.kind == TypeRule::Int32) return declarations_.of(type).traits == kInt32s;
  const Id from = typeOf(rule.from);
  if (rule.kind == TypeRule::Same) return declarations_.isSameType(type, from);
  if (!from || isStandIn(from)) return false;
  const Operands indices = slots_[slotCount_ - 1];
  switch (rule.kind) {
  case TypeRule::BoolsLike: return isBool(m_, type) && laneCount(m_, type) == laneCount(m_, from);
  case TypeRule::Extracted: return declarations_.isSameType(type, walk(from, indices, true));
  case TypeRule::SamePointee:
    return pointeeOf(m_, type) &&
           declarations_.isSameType(pointeeOf(m_, type), pointeeOf(m_, from));
  case TypeRule::Indexed:
    return pointeeOf(m_, type) && pointeeOf(m_, from) &&
           storageOf(m_, type) == storageOf(m_, from) &&
           declarations_.isSameType(pointeeOf(m_, type), walk(pointeeOf(m_, from), indices, false));
  default: return declarations_.isSameType(type, partByRule(m_, rule.kind, from, {}));
  }
}

// Where upstream's verifier is stricter than SPIR-V in ways that a row does not say.
bool FormMatcher::passesUpstreamChecks() {
  const Id type = inst_->type;
  switch (inst_->op) {
  case Op::AccessChain: return !slots_[1].empty();
  case Op::CompositeConstruct: return !isStandIn(type) && inst_->size != 0;
  case Op::CompositeInsert: return declarations_.isSameType(typeOf(0), walk(type, slots_[2], true));
  case Op::Bitcast:
    return !declarations_.isSameType(type, typeOf(0)) &&
           isPointer(m_, type) == isPointer(m_, typeOf(0));
  case Op::SDot:
  case Op::UDot:
  case Op::SUDot:
  case Op::SDotAccSat:
  case Op::UDotAccSat:
  case Op::SUDotAccSat:
    return bitWidth(m_, type) >= bitWidth(m_, typeOf(0)) * laneCount(m_, typeOf(0));
  case Op::CopyMemory:  // The parser makes two equal accesses one.
    return slots_[4].empty() || slots_[2][0] != slots_[4][0] ||
           (!slots_[3].empty() && slots_[3][0] != slots_[5][0]);
  case Op::VectorTimesScalar: return laneCount(m_, type) <= 4;
  case Op::SubgroupBlockReadINTEL: return pointeeOf(m_, typeOf(0)) == scalarOf(m_, type);
  case Op::CooperativeMatrixMulAddKHR:
    return slots_[3].empty() || std::all_of(inst_->data, inst_->data + 3, [&](Operand matrix) {
             return isInt(m_, partType(m_, m_.typeOf(matrix.id())));
           });
  case Op::FConvert: return bitWidth(m_, type) != bitWidth(m_, typeOf(0));
  case Op::ConvertPtrToU: return !isVector(m_, type);
  case Op::CooperativeMatrixLoadKHR:
  case Op::CooperativeMatrixStoreKHR:
    return pointeeOf(m_, typeOf(0)) && bitWidth(m_, pointeeOf(m_, typeOf(0))) != 0;
  case Op::LogicalAnd:
  case Op::LogicalOr:
  case Op::LogicalEqual:
  case Op::LogicalNotEqual:
  case Op::LogicalNot: return isBool(m_, typeOf(0));
  default: break;
  }
  if ((row_->traits & kImages) != 0 && (row_->traits & kAggregates) == 0)
    return passesImageChecks();
  return passesGroupChecks();
}

bool FormMatcher::passesGroupChecks() {
  if (row_->form->slots[0].kind != SlotKind::EnumConstant || !inst_->type) return true;
  const Scope scope{declarations_.plainWord(slots_[0].front().id()).value_or(0)};
  switch (inst_->op) {
  case Op::GroupNonUniformAll:
  case Op::GroupNonUniformAny:
  case Op::GroupNonUniformAllEqual:
  case Op::GroupNonUniformBallotBitCount: return scope == Scope::Subgroup;
  case Op::GroupNonUniformQuadSwap:
    return scope == Scope::Subgroup && (declarations_.of(typeOf(2)).traits & kSigned) == 0;
  default: return scope == Scope::Subgroup || scope == Scope::Workgroup;
  }
}

bool FormMatcher::passesImageChecks() {
  if (inst_->op == Op::Image || inst_->op == Op::ImageQuerySize) return true;
  Id image = typeOf(0);
  if (m_.opOf(image) == Op::TypeSampledImage) image = view::WrappedImageType{m_[image]}.image;
  const Id texel = inst_->op == Op::ImageWrite ? typeOf(2) : inst_->type;
  if (m_.opOf(image) != Op::TypeImage) return false;
  const view::ImageType type{m_[image]};
  if (scalarOf(m_, texel) != type.sampledType) return false;
  // SPIR-V allows a coordinate more components than its gradients and its layer need.
  const bool hasGradients = inst_->op == Op::ImageSampleExplicitLod && slots_[3].size() == 2;
  return !hasGradients ||
         laneCount(m_, typeOf(3)) + (type.isArrayed ? 1 : 0) == laneCount(m_, typeOf(1));
}

}  // namespace spirula::text
