// A side table for MLIR's values, blocks, types and op names.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "from_mlir/input/view.h"

namespace spirula::from_mlir {

// Every handle maps to `T{}` at first. Looking one up may move the elements.
template <typename T>
class HandleMap {
 public:
  explicit HandleMap(size_t capacity = 16) : slots_(capacity) {}  // A power of two.

  T& operator[](Handle key) {
    Slot* slot = &slotOf(key);
    if (slot->key) return slot->value;
    if (2 * ++size_ > slots_.size()) {
      for (Slot& old : std::exchange(slots_, std::vector<Slot>(4 * slots_.size()))) {
        if (old.key) slotOf(old.key) = std::move(old);
      }
      slot = &slotOf(key);
    }
    slot->key = key;
    return slot->value;
  }

 private:
  struct Slot {
    Handle key;
    T value{};
  };

  Slot& slotOf(Handle key) {
    const size_t mask = slots_.size() - 1;
    size_t index = (reinterpret_cast<uintptr_t>(key.raw()) * 0x9e3779b97f4a7c15ULL >> 32) & mask;
    while (slots_[index].key && slots_[index].key != key) index = (index + 1) & mask;
    return slots_[index];
  }

  std::vector<Slot> slots_;
  size_t size_ = 0;
};

}  // namespace spirula::from_mlir
