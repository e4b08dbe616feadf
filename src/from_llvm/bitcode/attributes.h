// The attributes of functions and parameters that SPIR-V has a use for.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>
#include <vector>

#include "from_llvm/bitcode/bitstream.h"

namespace spirula::from_llvm {

struct Attributes {
  bool zeroExtend : 1 = false;
  bool signExtend : 1 = false;
  bool byValue : 1 = false;
  bool byReference : 1 = false;
  bool structReturn : 1 = false;
  bool noAlias : 1 = false;
  bool noCapture : 1 = false;
  bool noWrite : 1 = false;
  bool noAccess : 1 = false;
  bool noReturn : 1 = false;
  bool convergent : 1 = false;
  bool alwaysInline : 1 = false;
  bool noInline : 1 = false;
  bool optimizeNone : 1 = false;
  bool referencedIndirectly : 1 = false;
  bool vectorCompute : 1 = false;  // Any of Intel's "VC..." attributes.
  bool isEntryPoint : 1 = false;
  bool isComputeShader : 1 = false;
  uint8_t waveSize = 0;                    // On an AMD GPU, if its name or its features say.
  std::array<uint32_t, 3> threadCounts{};  // A shader's workgroup size.
  uint64_t alignment = 0;
  std::optional<uint64_t> pointee{};  // The type of `byval`, `sret` or `byref`.
};

// Those of one function or call.
class AttributeList {
 public:
  const Attributes& ofFunction() const { return at(kFunctionSlot); }
  const Attributes& ofResult() const { return at(0); }
  const Attributes& ofParameter(size_t index) const { return at(index + 1); }

 private:
  friend class AttributeTable;
  static constexpr uint64_t kFunctionSlot = 0xffffffff;

  struct Group {
    uint64_t slot = 0;
    Attributes attributes;
  };

  const Attributes& at(uint64_t slot) const;

  std::vector<Group> groups_;  // By slot.
};

class AttributeTable {
 public:
  void readGroups(const Bitstream& stream, const BlockRange& range);
  void readLists(const Bitstream& stream, const BlockRange& range);

  // List zero is empty.
  const AttributeList& operator[](uint64_t list) const {
    require(list < lists_.size(), "an attribute list does not exist");
    return lists_[list];
  }

 private:
  std::unordered_map<uint64_t, AttributeList::Group> groups_;
  std::vector<AttributeList> lists_{1};
};

}  // namespace spirula::from_llvm
