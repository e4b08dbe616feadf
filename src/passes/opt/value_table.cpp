#include "passes/opt/value_table.h"

#include <algorithm>
#include <bit>

#include <ranges>

#include "analysis/effects.h"
#include "ir/views.h"

namespace spirula::opt {
namespace {

constexpr uint64_t mix(uint64_t hash, uint32_t word) {
  return (std::rotl(hash, 23) ^ word) * 0x9e3779b97f4a7c15ULL;
}
constexpr uint32_t finish(uint64_t hash) { return static_cast<uint32_t>(hash >> 32); }

}  // namespace

// Older entries go in first, so that forgetting the newer ones breaks no run of slots.
void ValueTable::makeRoom() {
  room_ = std::max(2 * room_, 256U);
  entries_.resize(room_);
  slots_.assign(2 * size_t{room_}, ~0U);
  const uint32_t mask = 2 * room_ - 1;
  for (uint32_t index = 0; index < size_; ++index) {
    Entry& entry = entries_[index];
    if ((entry.place & kHashed) == 0) continue;
    uint32_t slot = entry.hash & mask;
    while (slots_[slot] != ~0U) slot = (slot + 1) & mask;
    slots_[slot] = index;
    entry.place = kHashed | slot;
  }
}

template <typename Hash, typename IsEqual>
Id ValueTable::findOrAdd(Id id, Rank rank, uint32_t memory, Hash hashOf, IsEqual isEqual) {
  const auto matches = [&](const Entry& entry) {
    return entry.memory == memory && isEqual(entry.inst);
  };
  if (const Entry& first = entries_[byRank_[Id{rank}]]; matches(first)) return first.inst;
  if (size_ == room_) makeRoom();
  const uint32_t hash = hashOf(), mask = 2 * room_ - 1;
  for (uint32_t slot = hash & mask;; slot = (slot + 1) & mask) {
    if (!isCurrent(slots_[slot], kHashed | slot)) {
      slots_[slot] = push({id, memory, kHashed | slot, hash});
      return id;
    }
    const Entry& entry = entries_[slots_[slot]];
    if (entry.hash == hash && matches(entry)) return entry.inst;
  }
}

Id ValueTable::findValue(Id id, Rank newest) {
  const Inst& inst = m_[id];
  const auto hashOf = [&] {
    uint64_t hash = mix(static_cast<uint64_t>(inst.op), inst.type.raw);
    if (isCommutative(inst.op)) {
      const view::Binary operands{inst};
      const auto [least, most] = std::minmax(operands.left, operands.right);
      return finish(mix(mix(hash, least.raw), most.raw));
    }
    for (const Operand operand : inst.operands()) hash = mix(hash, operand.word);
    return finish(hash);
  };
  return findOrAdd(id, newest, 0, hashOf, [&](Id candidate) {
    const Inst& other = m_[candidate];
    if (other.op != inst.op || other.type != inst.type) return false;
    const bool isSwapped =
        isCommutative(inst.op) &&
        std::ranges::equal(other.operands(), std::views::reverse(inst.operands()));
    return (isSwapped || std::ranges::equal(other.operands(), inst.operands())) &&
           haveSameDecorations(m_, inst, other);
  });
}

Id ValueTable::findAccess(Id id, Rank rank, uint32_t memory) {
  const auto valueOf = [&](Id access) {
    return m_.opOf(access) == Op::Store ? view::Store{m_[access]}.value : access;
  };
  const Id pointer = view::Access{m_[id]}.pointer;
  const auto hashOf = [&] { return finish(mix(mix(0, memory), pointer.raw)); };
  return valueOf(findOrAdd(id, rank, memory, hashOf, [&](Id other) {
    return view::Access{m_[other]}.pointer == pointer &&
           m_.typeOf(valueOf(other)) == m_.typeOf(valueOf(id));
  }));
}

}  // namespace spirula::opt
