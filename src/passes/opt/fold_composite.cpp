#include <algorithm>

#include "passes/opt/fold.h"

namespace spirula::opt {
namespace {

// How far a rule follows a chain of insertions, which keeps the time linear.
constexpr uint32_t kMaxChain = 32;
constexpr uint32_t kUndefinedLane = 0xffffffff;

}  // namespace

// No vector for an undefined lane.
Folder::Lane Folder::shuffledLane(const Inst& shuffle, uint32_t index) const {
  const uint32_t lane = shuffle.word(2 + index);
  const uint32_t firstCount = laneCount(m_, m_.typeOf(shuffle.id(0)));
  if (lane == kUndefinedLane) return {};
  return lane < firstCount ? Lane{shuffle.id(0), lane} : Lane{shuffle.id(1), lane - firstCount};
}

// The part itself if it is at hand. If not, moves the arguments to its earliest known source.
Id Folder::partOf(Id& composite, uint32_t& index) {
  for (uint32_t step = 0; step < kMaxChain; ++step) {
    const Inst& inst = m_[composite];
    if (isConstant(composite) || inst.op == Op::Undef) return constantPart(m_, composite, index);
    if (!isTransparent(inst)) break;
    if (inst.op == Op::CompositeInsert) {
      if (inst.word(2) == index) return inst.size == 3 ? inst.id(0) : Id{};
      composite = inst.id(1);
    } else if (inst.op == Op::VectorShuffle) {
      const Lane lane = shuffledLane(inst, index);
      if (!lane.vector) return undefValue(m_, scalarOf(m_, inst.type));
      composite = lane.vector;
      index = lane.index;
    } else if (inst.op == Op::CompositeConstruct) {
      if (!isVector(m_, inst.type)) return inst.id(index);
      const Operand* part = inst.data;
      for (; index >= laneCount(m_, m_.typeOf(part->id())); ++part) {
        index -= laneCount(m_, m_.typeOf(part->id()));
      }
      if (!isVector(m_, m_.typeOf(part->id()))) return part->id();
      composite = part->id();
    } else {
      break;
    }
  }
  return {};
}

Id Folder::foldExtract(const Inst& inst) {
  Id composite = inst.id(0);
  if (inst.size < 2 || inst.word(1) >= partCount(m_, m_.typeOf(composite)).value_or(0)) return {};
  uint32_t index = inst.word(1);
  const Id part = partOf(composite, index);
  if (part && inst.size == 2) return part;
  std::vector<Operand> operands;
  if (part) {
    operands = {part};
  } else if (const Inst* insert = match(composite, Op::CompositeInsert)) {
    // Either the chain is too long, or the insertion lies deeper in the same part.
    const auto inserted = insert->operands(2);
    const auto wanted = inst.operands(1);
    const auto [atInserted, atWanted] = std::ranges::mismatch(inserted, wanted);
    const bool isInserted = atInserted == inserted.end() && atWanted == wanted.end();
    return isInserted && index == inst.word(1) ? insert->id(0) : Id{};
  } else if (composite != inst.id(0)) {
    operands = {composite, index};
  } else {
    return {};
  }
  operands.insert(operands.end(), inst.operands(2).begin(), inst.operands(2).end());
  return emit_(Op::CompositeExtract, inst.type, operands);
}

// Once all parts are known, a chain of insertions is a construction.
Id Folder::foldInsert(const Inst& inst) {
  const uint64_t count = partCount(m_, inst.type).value_or(0);
  if (inst.size != 3 || count > kMaxChain || inst.word(2) >= count) return {};
  if (const Inst* taken = match(inst.id(0), Op::CompositeExtract)) {
    if (taken->size == 2 && taken->id(0) == inst.id(1) && taken->word(1) == inst.word(2))
      return inst.id(1);
  }
  std::vector<Operand> parts(count);
  for (uint32_t at = 0; at < count; ++at) {
    Id composite = inst.id(1);
    uint32_t index = at;
    const Id part = at == inst.word(2) ? inst.id(0) : partOf(composite, index);
    if (!part || m_.opOf(part) == Op::Undef) return {};
    parts[at] = part;
  }
  return emit_(Op::CompositeConstruct, inst.type, parts);
}

Id Folder::foldConstruct(const Inst& inst) {
  if (inst.size == 0 || partCount(m_, inst.type) != inst.size) return {};
  const auto parts = inst.operands();
  if (std::ranges::all_of(parts, [&](Operand part) { return isConstant(part.id()); })) {
    std::vector<Id> ids(inst.size);
    std::ranges::transform(parts, ids.begin(), &Operand::id);
    const bool hasVectorLane =
        isVector(m_, inst.type) && m_.typeOf(ids[0]) != scalarOf(m_, inst.type);
    return hasVectorLane ? Id{} : compositeConstant(m_, inst.type, ids);
  }

  // Parts that were all taken from one or two composites.
  const auto isTaken = [&](Operand part) {
    return match(part.id(), Op::CompositeExtract) && m_[part.id()].size == 2;
  };
  if (!std::ranges::all_of(parts, isTaken)) return {};
  const Id first = m_[inst.id(0)].id(0);
  Id second = first;
  bool isCopy = m_.typeOf(first) == inst.type;
  std::vector<Operand> operands{first, first};
  for (uint32_t index = 0; index < inst.size; ++index) {
    const Inst& taken = m_[inst.id(index)];
    const Id source = taken.id(0);
    if (source != first && second != first && source != second) return {};
    if (source != first) operands[1] = second = source;
    isCopy &= source == first && taken.word(1) == index;
    operands.emplace_back(taken.word(1) + (source == first ? 0 : laneCount(m_, m_.typeOf(first))));
  }
  if (isCopy) return first;
  const bool areVectors =
      isVector(m_, inst.type) && isVector(m_, m_.typeOf(first)) && isVector(m_, m_.typeOf(second));
  return areVectors ? emit_(Op::VectorShuffle, inst.type, operands) : Id{};
}

Id Folder::foldShuffle(const Inst& inst) {
  const uint32_t count = inst.size - 2;
  const Id source = shuffledLane(inst, 0).vector;
  bool isCopy = source && m_.typeOf(source) == inst.type;
  std::vector<Operand> parts;
  parts.reserve(count);
  for (uint32_t at = 0; at < count; ++at) {
    auto [vector, index] = shuffledLane(inst, at);
    isCopy &= !vector || (vector == source && index == at);
    if (vector && parts.size() == at) {
      if (const Id part = partOf(vector, index)) parts.emplace_back(part);
    }
  }
  if (isCopy) return source;
  return parts.size() == count ? emit_(Op::CompositeConstruct, inst.type, parts) : Id{};
}

Id Folder::foldDynamicIndex(const Inst& inst) {
  const Bits index = bitsOf(inst.id(inst.size - 1));
  if (!index || *index >= laneCount(m_, m_.typeOf(inst.id(0)))) return {};
  const auto lane = static_cast<uint32_t>(*index);
  if (inst.op == Op::VectorExtractDynamic)
    return emit_(Op::CompositeExtract, inst.type, {inst.id(0), lane});
  return emit_(Op::CompositeInsert, inst.type, {inst.id(1), inst.id(0), lane});
}

}  // namespace spirula::opt
