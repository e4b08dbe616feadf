#include <algorithm>

#include "passes/opt/fold.h"

#include "ir/views.h"

namespace spirula::opt {
namespace {

// How far a rule follows a chain of insertions, which keeps the time linear.
constexpr uint32_t kMaxChain = 32;
constexpr uint32_t kUndefinedLane = 0xffffffff;

}  // namespace

// No vector for an undefined lane.
Folder::Lane Folder::shuffledLane(const view::VectorShuffle& shuffle, uint32_t index) const {
  const uint32_t lane = shuffle.lanes[index].word;
  const uint32_t firstCount = laneCount(m_, m_.typeOf(shuffle.first));
  if (lane == kUndefinedLane) return {};
  return lane < firstCount ? Lane{shuffle.first, lane} : Lane{shuffle.second, lane - firstCount};
}

// The part itself if it is at hand. If not, moves the arguments to its earliest known source.
Id Folder::partOf(Id& composite, uint32_t& index) {
  for (uint32_t step = 0; step < kMaxChain; ++step) {
    const Inst& inst = m_[composite];
    if (isConstant(composite) || inst.op == Op::Undef) return constantPart(m_, composite, index);
    if (!isTransparent(inst)) break;
    if (inst.op == Op::CompositeInsert) {
      const view::CompositeInsert insert{inst};
      if (insert.indices[0] == index) return insert.indices.size() == 1 ? insert.part : Id{};
      composite = insert.composite;
    } else if (inst.op == Op::VectorShuffle) {
      const Lane lane = shuffledLane({inst}, index);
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
  const auto [extract, whole, wanted] = view::CompositeExtract{inst};
  if (wanted.empty() || wanted[0].word >= partCount(m_, m_.typeOf(whole)).value_or(0)) return {};
  Id composite = whole;
  uint32_t index = wanted[0].word;
  const Id part = partOf(composite, index);
  if (part && wanted.size() == 1) return part;
  std::vector<Operand> operands;
  if (part) {
    operands = {part};
  } else if (const auto insert = match<view::CompositeInsert>(composite, Op::CompositeInsert)) {
    // Either the chain is too long, or the insertion lies deeper in the same part.
    return wanted[0] == index && std::ranges::equal(insert->indices, wanted) ? insert->part : Id{};
  } else if (composite != whole) {
    operands = {composite, index};
  } else {
    return {};
  }
  operands.insert(operands.end(), wanted.begin() + 1, wanted.end());
  return emit_(Op::CompositeExtract, inst.type, operands);
}

// Once all parts are known, a chain of insertions is a construction.
Id Folder::foldInsert(const Inst& inst) {
  const view::CompositeInsert insert{inst};
  const uint64_t count = partCount(m_, inst.type).value_or(0);
  if (insert.indices.size() != 1 || count > kMaxChain || insert.indices[0].word >= count) return {};
  if (const auto taken = match<view::CompositeExtract>(insert.part, Op::CompositeExtract)) {
    if (taken->composite == insert.composite && std::ranges::equal(taken->indices, insert.indices))
      return insert.composite;
  }
  std::vector<Operand> parts(count);
  for (uint32_t at = 0; at < count; ++at) {
    Id composite = insert.composite;
    uint32_t index = at;
    const Id part = insert.indices[0] == at ? insert.part : partOf(composite, index);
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
    const auto taken = match<view::CompositeExtract>(part.id(), Op::CompositeExtract);
    return taken && taken->indices.size() == 1;
  };
  if (!std::ranges::all_of(parts, isTaken)) return {};
  const Id first = view::CompositeExtract{m_[parts.front().id()]}.composite;
  Id second = first;
  bool isCopy = m_.typeOf(first) == inst.type;
  std::vector<Operand> operands{first, first};
  for (uint32_t index = 0; index < inst.size; ++index) {
    const auto [taken, source, indices] = view::CompositeExtract{m_[parts[index].id()]};
    if (source != first && second != first && source != second) return {};
    if (source != first) operands[1] = second = source;
    isCopy &= source == first && indices[0].word == index;
    operands.emplace_back(indices[0].word +
                          (source == first ? 0 : laneCount(m_, m_.typeOf(first))));
  }
  if (isCopy) return first;
  const bool areVectors =
      isVector(m_, inst.type) && isVector(m_, m_.typeOf(first)) && isVector(m_, m_.typeOf(second));
  return areVectors ? emit_(Op::VectorShuffle, inst.type, operands) : Id{};
}

Id Folder::foldShuffle(const Inst& inst) {
  const uint32_t count = laneCount(m_, inst.type);
  const Id source = shuffledLane({inst}, 0).vector;
  bool isCopy = source && m_.typeOf(source) == inst.type;
  std::vector<Operand> parts;
  parts.reserve(count);
  for (uint32_t at = 0; at < count; ++at) {
    auto [vector, index] = shuffledLane({inst}, at);
    isCopy &= !vector || (vector == source && index == at);
    if (vector && parts.size() == at) {
      if (const Id part = partOf(vector, index)) parts.emplace_back(part);
    }
  }
  if (isCopy) return source;
  return parts.size() == count ? emit_(Op::CompositeConstruct, inst.type, parts) : Id{};
}

Id Folder::foldDynamicIndex(const Inst& inst) {
  const auto knownLane = [&](Id vector, Id index) -> std::optional<uint32_t> {
    const Bits bits = bitsOf(index);
    return bits && *bits < laneCount(m_, m_.typeOf(vector)) ? bits : std::nullopt;
  };
  if (inst.op == Op::VectorExtractDynamic) {
    const view::VectorExtractDynamic extract{inst};
    const auto lane = knownLane(extract.vector, extract.index);
    return lane ? emit_(Op::CompositeExtract, inst.type, {extract.vector, *lane}) : Id{};
  }
  const view::VectorInsertDynamic insert{inst};
  const auto lane = knownLane(insert.vector, insert.index);
  return lane ? emit_(Op::CompositeInsert, inst.type, {insert.part, insert.vector, *lane}) : Id{};
}

}  // namespace spirula::opt
