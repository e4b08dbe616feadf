#include "passes/legalize/memory/logical_values.h"

#include <algorithm>

#include "ir/views.h"
#include "passes/legalize/memory/addresses.h"
#include "passes/legalize/memory/shared_accesses.h"

namespace spirula::legalize {
namespace {

// A 32-bit address leaves the offset room for the largest buffer that every device allows.
constexpr uint32_t kNarrowOffsetBits = 27;

Op signedComparison(Op op) {
  switch (op) {
  case Op::ULessThan: return Op::SLessThan;
  case Op::ULessThanEqual: return Op::SLessThanEqual;
  case Op::UGreaterThan: return Op::SGreaterThan;
  case Op::UGreaterThanEqual: return Op::SGreaterThanEqual;
  default: return op;
  }
}

}  // namespace

PointerValues::PointerValues(Module& module, const Target& target)
    : Rewriter(module),
      target_(target),
      word_(intType(module, 32)),
      addressType_(sizeType(module)),
      types_(module, [this](Id) { return addressType_; }),
      calls_(specializeCalls(module, target, types_)),
      trace_(traceForAccesses()),
      tags_(trace_.objects.size()),
      values_(trace_.derivations.size()) {
  if (!trace_.addressNeeds.empty()) {
    fail(trace_.addressNeeds[0].loc, "{}, which logical addressing cannot express",
         trace_.addressNeeds[0].reason);
  }
  tagHostVariables();
}

uint32_t PointerValues::offsetBits() const {
  return addressType_ == word_ ? kNarrowOffsetBits : kOffsetBits;
}

PointerTrace PointerValues::traceForAccesses() {
  PointerTrace trace = tracePointers(m, target_, types_, calls_.rules);
  if (!trace.addressNeeds.empty() || !shareAccesses(m, trace)) return trace;
  return tracePointers(m, target_, types_, calls_.rules);
}

void PointerValues::tagHostVariables() {
  for (ObjectIndex index = 0; index < trace_.objects.size() && addressType_ != word_; ++index) {
    const std::optional<uint32_t> binding = hostBindingOf(m, trace_.objects[index].variable);
    if (binding && *binding < kTagCount / 2) tags_[index] = kFirstTag + *binding;
  }
}

void PointerValues::checkTagsFit() const {
  const uint32_t limit = addressType_ == word_ ? lowBits(32 - kNarrowOffsetBits) : kTagCount / 2;
  if (!trace_.recoversPointers || tagCount_ <= limit) return;
  fail(loc, "more than the limit of {} objects have their address kept{}", limit,
       addressType_ == word_ ? " in 32-bit pointers; compile for spir64" : "");
}

Id PointerValues::plainConstant(Id constant) {
  if (isTraced(constant)) return addressOf(constant, addressType_);
  const Inst& inst = m[constant];
  if (inst.op != Op::SpecConstantOp) return constant;
  if (const view::SpecConstantOp operation{inst}; operation.op == Op::ConvertPtrToU) {
    return addressOf(operation.operands[0].id(), inst.type);
  }
  const Id copy = m.clone(constant);
  m.forEachIdOperand(m[copy], [&](Operand& operand) { operand = plainValue(operand.id()); });
  return m.adopt(copy);
}

Id PointerValues::pointsInto(Id pointer, StorageClass storage) {
  const Id tag = tagValue(pointer);
  Id result = boolConstant(m, false);
  for (const ObjectIndex object : trace_.originOf(pointer).objects) {
    if (!canPointTo(storage, trace_.objects[object].storage)) continue;
    result = binary(Op::LogicalOr, result, compare(Op::IEqual, tag, tagOf(object)));
  }
  return result;
}

PointerValues::Comparable PointerValues::comparableOffsets(Id left, Id right) {
  const Offset first = offsetOf(left), second = offsetOf(right);
  const auto constants = static_cast<uint64_t>(std::gcd(first.constant, second.constant));
  uint64_t unit = std::max<uint64_t>(std::gcd(std::gcd(first.scale, second.scale), constants), 1);
  const auto needsAll = [&](Id pointer, const Offset& offset) {
    if (trace_.originOf(pointer).mayBeAddress) return true;
    return trace_.derivationOf(pointer).isObserved &&
           (trace_.needsWholeOffset(pointer) || offset.constant != int32_t(offset.constant) ||
            (unit == 1 && offset.scale != 0 && trace_.mayBeInBuffer(pointer)));
  };
  const uint32_t width = needsAll(left, first) || needsAll(right, second) ? 64 : 32;
  if (width == 64) unit = 1;
  return {countUnits(*this, first, unit, width), countUnits(*this, second, unit, width), unit};
}

uint32_t PointerValues::tagOf(ObjectIndex object) {
  const Id variable = trace_.objects[object].variable;
  if (!variable || tags_[object] != 0) return tags_[object];
  if (addressType_ == word_) return tags_[object] = ++tagCount_;
  return tags_[object] = kFirstTag + kTagCount / 2 + tagCount_++;
}

Id PointerValues::tagValue(Id pointer) {
  const Origin& origin = trace_.originOf(pointer);
  if (origin.needsTag()) return valueOf(pointer).tag;
  return u32Constant(m, origin.objects.empty() ? 0 : tagOf(origin.objects[0]));
}

Offset PointerValues::offsetOf(Id pointer) {
  return {valueOf(pointer).index, trace_.scaleOf(pointer), trace_.derivationOf(pointer).constant};
}

PointerValues::Value PointerValues::convertFor(Id pointer, Id merged) {
  const Origin& origin = trace_.originOf(merged);
  return {origin.unit != 0 ? countUnits(*this, offsetOf(pointer), origin.unit, indexWidth(merged))
                           : Id{},
          origin.needsTag() ? tagValue(pointer) : Id{}};
}

Id PointerValues::addressOf(Id pointer, Id type) {
  const uint32_t width = bitWidth(m, type) > 32 ? bitWidth(m, addressType_) : 32;
  const Id tag = tagValue(pointer);
  const Id bytes = countUnits(*this, offsetOf(pointer), 1, width);
  checkTagsFit();
  const std::optional<uint64_t> knownTag = constantBits(m, tag);
  const std::optional<uint64_t> knownBytes = constantBits(m, bytes);
  if (knownTag && knownBytes)
    return bitsConstant(m, type, (*knownTag << offsetBits()) + *knownBytes);
  if (bitWidth(m, type) <= offsetBits() && bitWidth(m, type) <= width) return intCast(bytes, type);
  if (knownTag == 0U) return intCast(bytes, type);
  const Id start = knownTag
                       ? bitsConstant(m, addressType_, *knownTag << offsetBits())
                       : binary(Op::ShiftLeftLogical, intCast(tag, addressType_), offsetBits());
  return intCast(binary(Op::IAdd, start, bytes), type);
}

void PointerValues::recover(Id pointer, Id address) {
  address = intCast(address, addressType_);
  if (addressType_ == word_) {
    valueOf(pointer) = {binary(Op::BitwiseAnd, address, int64_t(lowBits(offsetBits()))),
                        binary(Op::ShiftRightLogical, address, offsetBits())};
    return;
  }
  const Origin& origin = trace_.originOf(pointer);
  if (origin.mayBeAddress && !origin.needsTag()) {
    valueOf(pointer) = {address};
    return;
  }
  const Id rounded = binary(Op::IAdd, address, int64_t{1} << (kOffsetBits - 1));
  Id tag = binary(Op::ShiftRightLogical, rounded, kOffsetBits);
  if (origin.mayBeAddress) {
    const Id isTag = compare(Op::ULessThan, binary(Op::ISub, tag, kFirstTag), kTagCount);
    tag = select(isTag, tag, nullConstant(m, addressType_));
  }
  const Id index = indexWidth(pointer) == 32
                       ? intCast(address, word_)
                       : binary(Op::ISub, address, binary(Op::ShiftLeftLogical, tag, kOffsetBits));
  valueOf(pointer) = {index, intCast(tag, word_)};
}

Id PointerValues::plainValue(Id value) {
  if (isTraced(value)) return addressOf(value, addressType_);
  if (!isGlobalValue(m, value)) return value;
  return types_.mapConstant(value, [this](Id leaf) { return plainConstant(leaf); });
}

void PointerValues::visitOffset(Id id) {
  const view::PtrOffset offset{m[id]};
  Value value = valueOf(offset.base);
  if (!fixedStep(m, offset.index, offset.stride)) {
    const uint64_t scale = trace_.scaleOf(id), baseScale = trace_.scaleOf(offset.base);
    const auto count = [&](Id index, uint64_t stride) {
      return countUnits(*this, {index, stride, 0}, scale, indexWidth(id));
    };
    const Id step = count(plainValue(offset.index), offset.stride);
    value.index = baseScale == 0 ? step : binary(Op::IAdd, count(value.index, baseScale), step);
  }
  valueOf(id) = value;
}

void PointerValues::visitSelect(Id id) {
  const Inst& inst = m[id];
  const view::Select choice{inst};
  const Value first = convertFor(choice.ifTrue, id);
  const Value second = convertFor(choice.ifFalse, id);
  const auto choose = [&](Id left, Id right) {
    return left == right ? left : select(choice.condition, left, right);
  };
  valueOf(id) = {choose(first.index, second.index), choose(first.tag, second.tag)};
}

void PointerValues::visitCheckedCast(Id id) {
  const Id source = view::Unary{m[id]}.value;
  const Id succeeds = pointsInto(source, storageOf(m, m.typeOf(id)));
  const Value value = convertFor(source, id);
  const auto orZero = [&](Id part) {
    return part ? select(succeeds, part, nullConstant(m, m.typeOf(part))) : part;
  };
  valueOf(id) = {orZero(value.index), orZero(value.tag)};
}

Id PointerValues::visitMemorySemantics(Id pointer) {
  const auto bit = [&](StorageClass storage, MemorySemantics semantics, Id otherwise) {
    const Id condition = pointsInto(pointer, storage);
    return select(condition, u32Constant(m, static_cast<uint32_t>(semantics)), otherwise);
  };
  const Id local =
      bit(StorageClass::Workgroup, MemorySemantics::WorkgroupMemory, u32Constant(m, 0));
  return bit(StorageClass::CrossWorkgroup, MemorySemantics::CrossWorkgroupMemory, local);
}

Id PointerValues::visitEquality(const Inst& inst) {
  const view::Binary pointers{inst};
  const bool asksEqual = inst.op == Op::PtrEqual;
  const Op comparison = asksEqual ? Op::IEqual : Op::INotEqual;
  const Id leftTag = tagValue(pointers.left);
  const Id rightTag = tagValue(pointers.right);
  const bool tagsAreKnown = isFixedConstant(m, leftTag) && isFixedConstant(m, rightTag);
  if (tagsAreKnown && leftTag != rightTag) return boolConstant(m, !asksEqual);
  const auto [left, right, unit] = comparableOffsets(pointers.left, pointers.right);
  const Id offsets = compare(comparison, left, right);
  if (leftTag == rightTag) return offsets;
  return binary(asksEqual ? Op::LogicalAnd : Op::LogicalOr, offsets,
                compare(comparison, leftTag, rightTag));
}

Id PointerValues::visitAddressArithmetic(const Inst& inst) {
  const view::Binary addresses{inst};
  const auto pointerOf = [&](Id address) {
    return m.opOf(address) == Op::ConvertPtrToU ? view::Unary{m[address]}.value : Id{};
  };
  const Id left = pointerOf(addresses.left), right = pointerOf(addresses.right);
  const uint32_t width = bitWidth(m, m.typeOf(addresses.left));
  if (width < 32 || !isTraced(left) || !isTraced(right)) return {};
  const Origin& origin = trace_.originOf(left);
  const Origin& other = trace_.originOf(right);
  if (origin.needsTag() || other.needsTag() || origin.objects != other.objects ||
      origin.mayBeAddress)
    return {};
  if (width < bitWidth(m, addressType_) && inst.op != Op::ISub) return {};
  const auto [first, second, unit] = comparableOffsets(left, right);
  if (inst.op != Op::ISub) return compare(signedComparison(inst.op), first, second);
  const Id units = intCast(binary(Op::ISub, first, second), inst.type, Sign::Signed);
  return unit == 1 ? units : binary(Op::IMul, units, static_cast<int64_t>(unit));
}

}  // namespace spirula::legalize
