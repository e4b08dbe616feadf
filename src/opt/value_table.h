// The values that a walk down the dominator tree has met, by what they compute.
#pragma once

#include "analysis/dominators.h"

namespace spirula::opt {

class ValueTable {
 public:
  explicit ValueTable(const Module& m) : m_(m) {}

  // `dominators` must outlive the calls that follow, which must come in its preorder.
  void reset(const Dominators& dominators, size_t expected);

  // An equal instruction that dominates `block`, or else `id` itself, which is remembered.
  Id number(Id id, BlockIndex block);
  // The same for a load or a store in one state of memory: the result is the value in memory.
  Id numberAccess(Id id, BlockIndex block, uint32_t memory);

 private:
  struct Entry {
    Id inst;
    uint32_t hash = 0;
    BlockIndex block = 0;
    uint32_t memory = 0;  // Zero unless it is an access.
  };

  template <typename IsEqual>
  Id findOrAdd(const Entry& entry, IsEqual isEqual);
  void grow();

  const Module& m_;
  const Dominators* dominators_ = nullptr;
  std::vector<Entry> entries_;
  size_t count_ = 0;
};

}  // namespace spirula::opt
