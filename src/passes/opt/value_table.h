// The values that a walk down the dominator tree has met, by what they compute.
//
// They form a stack, which holds just those that dominate the walk's place. An instruction is filed
// under the rank of its newest operand, and hashed only if that place is taken. Most values have
// one user, made soon after them, so a large function is numbered without reaching all over a large
// table.
#pragma once

#include <vector>

#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula::opt {

class ValueTable {
 public:
  // A function's values count from 1, in the order of the walk. Those of the module have 0.
  using Rank = uint32_t;

  explicit ValueTable(const Module& m) : m_(m) {}

  uint32_t size() const { return size_; }
  // Forgets all but the first `size` values.
  void truncate(uint32_t size) { size_ = size; }

  // An equal instruction, or else `id` itself, which is remembered.
  Id number(Id id, Rank newest) { return addIfFirst(id, newest, 0) ? id : findValue(id, newest); }
  // The same for a load or a store in one state of memory. For a load, the result may be a stored
  // value.
  Id numberAccess(Id id, Rank pointer, uint32_t memory) {
    return addIfFirst(id, pointer, memory) ? id : findAccess(id, pointer, memory);
  }

 private:
  struct Entry {
    Id inst;
    uint32_t memory;  // Zero unless it is an access.
    // The rank that it is filed under, or `kHashed` and its slot. An index into `entries_` is
    // current only if the entry points back, so nothing has to be erased.
    uint32_t place;
    uint32_t hash;
  };
  static constexpr uint32_t kHashed = 1U << 31;

  bool isCurrent(uint32_t index, uint32_t place) const {
    return index < size_ && entries_[index].place == place;
  }
  uint32_t push(const Entry& entry) {
    if (size_ == room_) [[unlikely]]
      makeRoom();
    entries_[size_] = entry;
    return size_++;
  }
  [[gnu::always_inline]] bool addIfFirst(Id id, Rank rank, uint32_t memory) {
    uint32_t& first = byRank_[Id{rank}];
    if (isCurrent(first, rank)) return false;
    first = push({id, memory, rank, 0});
    return true;
  }
  Id findValue(Id id, Rank newest);
  Id findAccess(Id id, Rank rank, uint32_t memory);
  template <typename Hash, typename IsEqual>
  Id findOrAdd(Id id, Rank rank, uint32_t memory, Hash hashOf, IsEqual isEqual);
  void makeRoom();

  const Module& m_;
  std::vector<Entry> entries_;
  uint32_t size_ = 0, room_ = 0;
  IdMap<uint32_t> byRank_;
  std::vector<uint32_t> slots_;
};

}  // namespace spirula::opt
