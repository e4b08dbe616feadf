// A map from identifiers to entries, which are numbered densely and never removed.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace spirula::text {

inline uint32_t hashText(std::string_view text) {
  constexpr uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  uint64_t hash = text.size();
  for (size_t at = 0; at + 8 < text.size(); at += 8) {
    uint64_t chunk = 0;
    std::memcpy(&chunk, text.data() + at, 8);
    hash = (hash ^ chunk) * kMultiplier;
    hash ^= hash >> 29;
  }
  uint64_t tail = 0;
  if (text.size() >= 8) {
    std::memcpy(&tail, text.data() + text.size() - 8, 8);
  } else {
    for (const char c : text) tail = tail << 8 | static_cast<unsigned char>(c);
  }
  hash = (hash ^ tail) * kMultiplier;
  return static_cast<uint32_t>((hash ^ hash >> 32) * kMultiplier >> 32);
}

// The keys are borrowed. Adding one may move the entries.
template <typename Entry>
class NameTable {
 public:
  // The number of the name's entry, which is made if need be.
  uint32_t indexOf(std::string_view name) {
    if (2 * items_.size() >= slots_.size()) [[unlikely]]
      grow();
    const uint32_t hash = hashText(name);
    Slot& slot = slots_[probe(name, hash)];
    if (slot.itemPlusOne == 0) {
      items_.push_back({name, Entry{}});
      slot = {hash, static_cast<uint32_t>(items_.size())};
    }
    return slot.itemPlusOne - 1;
  }
  Entry& operator[](std::string_view name) { return at(indexOf(name)); }
  Entry* find(std::string_view name) {
    if (items_.empty()) return nullptr;
    const Slot& slot = slots_[probe(name, hashText(name))];
    return slot.itemPlusOne == 0 ? nullptr : &at(slot.itemPlusOne - 1);
  }
  bool contains(std::string_view name) const {
    return !items_.empty() && slots_[probe(name, hashText(name))].itemPlusOne != 0;
  }

  Entry& at(uint32_t index) { return items_[index].entry; }
  std::string_view nameAt(uint32_t index) const { return items_[index].name; }
  uint32_t size() const { return static_cast<uint32_t>(items_.size()); }

 private:
  struct Item {
    std::string_view name;
    Entry entry;
  };
  struct Slot {
    uint32_t hash = 0;
    uint32_t itemPlusOne = 0;
  };

  size_t probe(std::string_view name, uint32_t hash) const {
    const size_t mask = slots_.size() - 1;
    for (size_t index = hash & mask;; index = (index + 1) & mask) {
      const Slot& slot = slots_[index];
      if (slot.itemPlusOne == 0) return index;
      if (slot.hash == hash && items_[slot.itemPlusOne - 1].name == name) return index;
    }
  }
  [[gnu::noinline]] void grow() {
    std::vector<Slot> grown(slots_.empty() ? 64 : 2 * slots_.size());
    const size_t mask = grown.size() - 1;
    for (const Slot& slot : slots_) {
      if (slot.itemPlusOne == 0) continue;
      size_t index = slot.hash & mask;
      while (grown[index].itemPlusOne != 0) index = (index + 1) & mask;
      grown[index] = slot;
    }
    slots_.swap(grown);
  }

  std::vector<Item> items_;
  std::vector<Slot> slots_;
};

}  // namespace spirula::text
