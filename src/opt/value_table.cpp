#include "opt/value_table.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "opt/effects.h"

namespace spirula::opt {
namespace {

constexpr uint64_t mix(uint64_t hash, uint32_t word) {
  return (std::rotl(hash, 23) ^ word) * 0x9e3779b97f4a7c15ULL;
}
constexpr uint32_t finish(uint64_t hash) { return static_cast<uint32_t>(hash >> 32); }

// Float operations are left out, as the payload of a NaN may depend on the order.
bool isCommutative(Op op) {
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

}  // namespace

void ValueTable::reset(const Dominators& dominators, size_t expected) {
  dominators_ = &dominators;
  entries_.assign(std::bit_ceil(expected + expected / 2 + 8), {});
  count_ = 0;
}

void ValueTable::grow() {
  const std::vector<Entry> old = std::exchange(entries_, std::vector<Entry>(2 * entries_.size()));
  const size_t mask = entries_.size() - 1;
  for (const Entry& entry : old) {
    if (!entry.inst) continue;
    size_t index = entry.hash & mask;
    while (entries_[index].inst) index = (index + 1) & mask;
    entries_[index] = entry;
  }
}

template <typename IsEqual>
Id ValueTable::findOrAdd(const Entry& entry, IsEqual isEqual) {
  if (4 * count_ >= 3 * entries_.size()) grow();
  const size_t mask = entries_.size() - 1;
  for (size_t index = entry.hash & mask;; index = (index + 1) & mask) {
    Entry& found = entries_[index];
    if (!found.inst) {
      ++count_;
    } else if (found.hash != entry.hash || found.memory != entry.memory || !isEqual(found.inst)) {
      continue;
    } else if (dominators_->dominates(found.block, entry.block)) {
      return found.inst;
    }
    // The walk never returns to a subtree that it has left, so the older one is of no more use.
    found = entry;
    return entry.inst;
  }
}

Id ValueTable::number(Id id, BlockIndex block) {
  const Inst& inst = m_[id];
  const bool commutes = isCommutative(inst.op);
  uint64_t hash = mix(static_cast<uint64_t>(inst.op), inst.type.raw);
  if (commutes) {
    hash =
        mix(mix(hash, std::min(inst.word(0), inst.word(1))), std::max(inst.word(0), inst.word(1)));
  } else {
    for (const Operand operand : inst.operands()) hash = mix(hash, operand.word);
  }
  return findOrAdd({id, finish(hash), block}, [&](Id candidate) {
    const Inst& other = m_[candidate];
    if (other.op != inst.op || other.type != inst.type) return false;
    const bool isSwapped = commutes && other.id(0) == inst.id(1) && other.id(1) == inst.id(0);
    return (isSwapped || std::ranges::equal(other.operands(), inst.operands())) &&
           haveSameDecorations(m_, inst, other);
  });
}

Id ValueTable::numberAccess(Id id, BlockIndex block, uint32_t memory) {
  const auto valueOf = [&](Id access) {
    return m_.opOf(access) == Op::Store ? m_[access].id(1) : access;
  };
  const Id pointer = m_[id].id(0);
  const Id type = m_.typeOf(valueOf(id));
  const uint32_t hash = finish(mix(mix(memory, pointer.raw), type.raw));
  return valueOf(findOrAdd({id, hash, block, memory}, [&](Id other) {
    return m_[other].id(0) == pointer && m_.typeOf(valueOf(other)) == type;
  }));
}

}  // namespace spirula::opt
