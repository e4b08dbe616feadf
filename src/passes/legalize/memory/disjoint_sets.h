// Union-find over the numbers below a bound.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace spirula::legalize {

class DisjointSets {
 public:
  explicit DisjointSets(size_t size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  // The member that names its set.
  uint32_t find(uint32_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  // The union has the name of the second set.
  void join(uint32_t first, uint32_t second) {
    const uint32_t name = find(second);
    parents_[find(first)] = name;
  }

 private:
  std::vector<uint32_t> parents_;
};

}  // namespace spirula::legalize
