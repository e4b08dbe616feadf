// The objects that a pointer may point into. Long chains of choices have few different sets, so
// copies share their storage.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <memory>
#include <vector>

namespace spirula::legalize {

using ObjectIndex = uint32_t;

// For more than these, the work for one access must not grow with their number.
inline constexpr size_t kFewObjects = 4;

// In rising order.
class ObjectSet {
 public:
  const ObjectIndex* begin() const { return many_ ? many_->data() : &only_; }
  const ObjectIndex* end() const { return begin() + size(); }
  size_t size() const { return many_ ? many_->size() : only_ != kNone ? 1 : 0; }
  bool empty() const { return size() == 0; }
  ObjectIndex operator[](size_t index) const { return begin()[index]; }
  bool contains(ObjectIndex object) const { return std::binary_search(begin(), end(), object); }
  bool operator==(const ObjectSet& other) const { return std::ranges::equal(*this, other); }

  // These say whether the set has grown.
  bool insert(ObjectIndex object) {
    if (contains(object)) return false;
    if (empty()) {
      only_ = object;
      return true;
    }
    if (many_.use_count() != 1) many_ = std::make_shared<std::vector<ObjectIndex>>(begin(), end());
    many_->insert(std::ranges::lower_bound(*many_, object), object);
    return true;
  }
  bool insert(const ObjectSet& other) {
    if (other.size() == 1) return insert(other[0]);
    if (begin() == other.begin() || includes(other)) return false;
    if (other.includes(*this)) {
      *this = other;
      return true;
    }
    auto both = std::make_shared<std::vector<ObjectIndex>>();
    std::ranges::set_union(*this, other, std::back_inserter(*both));
    many_ = std::move(both);
    return true;
  }

 private:
  static constexpr ObjectIndex kNone = ~0U;

  bool includes(const ObjectSet& other) const {
    return other.size() <= size() &&
           std::ranges::all_of(other, [&](ObjectIndex object) { return contains(object); });
  }

  ObjectIndex only_ = kNone;
  std::shared_ptr<std::vector<ObjectIndex>> many_;
};

}  // namespace spirula::legalize
