// Side tables. `IdMap` is as large as the module, so make one for a pass and never one for each
// function: that would be quadratic. `IdHashMap` is as large as what it holds.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include "ir/id.h"

namespace spirula {

// Every id maps to `T{}` at first. Writing may grow the table and so move its elements.
template <typename T>
class IdMap {
  static_assert(!std::is_same_v<T, bool>, "use IdSet");

 public:
  explicit IdMap(size_t bound = 0) : values_(bound), size_(bound) {}
  IdMap(const IdMap&) = default;
  IdMap(IdMap&& other) noexcept
      : values_(std::move(other.values_)), size_(std::exchange(other.size_, 0)) {}
  IdMap& operator=(IdMap other) noexcept {
    values_.swap(other.values_);
    size_ = other.size_;
    return *this;
  }
  ~IdMap() = default;

  T& operator[](Id id) {
    if (id.raw >= size_) [[unlikely]]
      grow(id);
    return values_[id.raw];
  }
  T get(Id id) const { return id.raw < size_ ? values_[id.raw] : T{}; }

 private:
  [[gnu::noinline]] void grow(Id id) {
    values_.resize(id.raw + size_t{id.raw} / 2 + 64);
    size_ = values_.size();
  }

  std::vector<T> values_;
  size_t size_;  // The vector would work its own out at each access.
};

class IdSet {
 public:
  explicit IdSet(size_t bound = 0) : members_(bound) {}

  // Says whether the id is new.
  bool insert(Id id) { return std::exchange(members_[id], uint8_t{1}) == 0; }
  void erase(Id id) { members_[id] = 0; }
  bool contains(Id id) const { return members_.get(id) != 0; }

 private:
  IdMap<uint8_t> members_;
};

// Open addressing, without removal. Inserting may move the elements.
template <typename T>
class IdHashMap {
 public:
  explicit IdHashMap(size_t expected = 0) {
    if (expected != 0) rehash(expected);
  }

  T& operator[](Id id) {
    if (2 * size_ >= mask_) rehash(2 * size_ + 4);
    Slot& slot = slots_[indexOf(id)];
    if (!slot.key) ++size_;
    slot.key = id;
    return slot.value;
  }
  const T* find(Id id) const {
    if (size_ == 0) return nullptr;
    const Slot& slot = slots_[indexOf(id)];
    return slot.key ? &slot.value : nullptr;
  }
  T* find(Id id) { return const_cast<T*>(std::as_const(*this).find(id)); }
  T get(Id id) const {
    const T* found = find(id);
    return found ? *found : T{};
  }
  bool contains(Id id) const { return find(id) != nullptr; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  void clear() { *this = IdHashMap(); }

 private:
  struct Slot {
    Id key;
    T value{};
  };

  size_t indexOf(Id id) const {
    size_t index = (id.raw * 0x9e3779b97f4a7c15ULL >> 32) & mask_;
    while (slots_[index].key != id && slots_[index].key) index = (index + 1) & mask_;
    return index;
  }
  [[gnu::noinline]] void rehash(size_t expected) {
    mask_ = std::bit_ceil(std::max<size_t>(2 * expected + 2, 8)) - 1;
    std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(mask_ + 1));
    for (Slot& slot : old) {
      if (slot.key) slots_[indexOf(slot.key)] = std::move(slot);
    }
  }

  std::vector<Slot> slots_;
  size_t size_ = 0, mask_ = 0;
};

}  // namespace spirula
