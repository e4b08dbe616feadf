// A map from names, or other pieces of text, to entries, which are numbered densely and never
// removed.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace spirula::text {

// The keys are borrowed. Adding one may move the entries.
template <typename Entry>
class NameTable {
 public:
  // The number of the entry, which is made if need be.
  [[gnu::always_inline]] uint32_t indexOf(std::string_view text) {
    const uint32_t number = slots_[probe(text)].itemPlusOne;
    return number != 0 ? number - 1 : add(text);
  }
  Entry& operator[](std::string_view text) { return at(indexOf(text)); }
  [[gnu::always_inline]] Entry* find(std::string_view text) {
    const uint32_t number = slots_[probe(text)].itemPlusOne;
    return number != 0 ? &at(number - 1) : nullptr;
  }
  bool contains(std::string_view text) const { return slots_[probe(text)].itemPlusOne != 0; }

  void clear() {
    items_.clear();
    std::ranges::fill(slots_, Slot{});
  }

  Entry& at(uint32_t index) { return items_[index].entry; }
  std::string_view nameAt(uint32_t index) const { return items_[index].text; }
  uint32_t size() const { return static_cast<uint32_t>(items_.size()); }

 private:
  static constexpr size_t kFirstSize = 16;

  // With the size, these are all of a text of up to sixteen characters.
  struct Ends {
    uint64_t head = 0;
    uint64_t tail = 0;
  };
  struct Slot {
    Ends ends;
    uint32_t size = 0;
    uint32_t itemPlusOne = 0;
  };
  struct Item {
    std::string_view text;
    Entry entry;
  };

  template <typename Word>
  static uint64_t load(const char* at) {
    Word word = 0;
    std::memcpy(&word, at, sizeof word);
    return word;
  }
  [[gnu::always_inline]] static Ends endsOf(std::string_view text) {
    const char *begin = text.data(), *end = begin + text.size();
    if (text.size() >= 8) return {load<uint64_t>(begin), load<uint64_t>(end - 8)};
    if (text.size() >= 4) return {load<uint32_t>(begin), load<uint32_t>(end - 4)};
    if (text.size() >= 2) return {load<uint16_t>(begin), load<uint16_t>(end - 2)};
    return {text.empty() ? 0 : load<uint8_t>(begin), 0};
  }
  static uint64_t mix(uint64_t left, uint64_t right) {
    const auto product =
        static_cast<unsigned __int128>(left ^ 0x9e3779b97f4a7c15) * (right ^ 0xd6e8feb86659fd93);
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  }

  // The slot that has the text, or else the free one where it belongs.
  [[gnu::always_inline]] size_t probe(std::string_view text) const {
    if (text.size() > 16) return probeLong(text);
    const Ends ends = endsOf(text);
    for (size_t index = mix(ends.head, ends.tail);; ++index) {
      const Slot& slot = slots_[index &= mask_];
      if (slot.ends.tail == ends.tail && slot.ends.head == ends.head && slot.size == text.size()) {
        return index;
      }
      if (slot.itemPlusOne == 0) return index;
    }
  }
  [[gnu::noinline]] size_t probeLong(std::string_view text) const {
    const Ends ends = endsOf(text);
    uint64_t hash = mix(ends.head, ends.tail);
    for (size_t at = 8; at + 8 < text.size(); at += 8) hash = mix(hash, load<uint64_t>(&text[at]));
    for (size_t index = hash;; ++index) {
      const Slot& slot = slots_[index &= mask_];
      if (slot.itemPlusOne == 0) return index;
      if (slot.ends.tail == ends.tail && nameAt(slot.itemPlusOne - 1) == text) return index;
    }
  }

  void place(uint32_t index) {
    const std::string_view text = nameAt(index);
    slots_[probe(text)] = {endsOf(text), static_cast<uint32_t>(text.size()), index + 1};
  }
  [[gnu::noinline]] uint32_t add(std::string_view text) {
    if (2 * items_.size() >= slots_.size()) {
      slots_.assign(4 * slots_.size(), {});
      mask_ = slots_.size() - 1;
      for (uint32_t index = 0; index < size(); ++index) place(index);
    }
    items_.push_back({text, Entry{}});
    place(size() - 1);
    return size() - 1;
  }

  std::vector<Item> items_;
  std::vector<Slot> slots_ = std::vector<Slot>(kFirstSize);
  size_t mask_ = kFirstSize - 1;
};

}  // namespace spirula::text
