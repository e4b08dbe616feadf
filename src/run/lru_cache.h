// Keeps the few values that were used last.
#pragma once

#include <algorithm>
#include <list>
#include <string>

namespace spirula::run {

// For things that are costly to make: a search compares the keys one by one.
template <typename Value>
class LruCache {
 public:
  explicit LruCache(size_t capacity) : capacity_(capacity) {}

  // Calls `make` if the key is new. The reference holds until the next call.
  template <typename Make>
  Value& obtain(const std::string& key, Make make) {
    if (const auto found = std::ranges::find(entries_, key, &Entry::key); found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      entries_.push_front({key, make()});
      if (entries_.size() > capacity_) entries_.pop_back();
    }
    return entries_.front().value;
  }

 private:
  struct Entry {
    std::string key;
    Value value;
  };

  size_t capacity_;
  std::list<Entry> entries_;
};

}  // namespace spirula::run
