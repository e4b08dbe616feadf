// A block that holds values at the offsets of C, in push constants or a buffer. A value that is no
// plain scalar or vector lies in words, so the block asks nothing of a device.
#pragma once

#include <map>
#include <utility>

#include "passes/legalize/memory/pieces.h"
#include "target/target.h"

namespace spirula::legalize::clspv {

class ValueBlock {
 public:
  ValueBlock(Module& m, const Target& target, StorageClass storage)
      : m_(m), target_(target), storage_(storage), layout_(m) {}

  // Needs: it overlaps no other value, and the variable is not made yet.
  void add(uint32_t offset, Id type, std::string_view name);
  // Made at the first call, or none for an empty block.
  Id variable();
  // The bytes of a value that was added, counted from its start.
  Pieces load(Builder& b, uint32_t offset, Id type);

 private:
  struct Member {
    Id type;
    std::string name;
    uint32_t index = 0;
  };

  bool isMember(uint32_t offset, Id type) const;
  Id loadMember(Builder& b, uint32_t offset);

  Module& m_;
  const Target& target_;
  StorageClass storage_;
  Layout layout_;
  std::map<uint32_t, Member> members_;  // By offset.
  Id variable_;
};

}  // namespace spirula::legalize::clspv
