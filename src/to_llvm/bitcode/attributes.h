// The attributes of functions and calls, in LLVM 15's terms, which later readers upgrade.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cassert>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "to_llvm/bitcode/types.h"

namespace spirula::to_llvm::bc {

// Those of a function, of its result or of one parameter.
struct Attributes {
  uint64_t kinds = 0;  // Bit N is for the kind with code N.
  uint64_t alignment = 0;
  uint64_t dereferenceable = 0;
  const Type* pointee = nullptr;                               // For `byval` and `sret`.
  std::vector<std::pair<std::string, std::string>> strings{};  // Keys and values.

  static uint64_t bitOf(bitc::AttributeKindCodes kind) {
    assert(kind < 64);
    return uint64_t{1} << kind;
  }
  bool has(bitc::AttributeKindCodes kind) const { return (kinds & bitOf(kind)) != 0; }
  void add(bitc::AttributeKindCodes kind) { kinds |= bitOf(kind); }
  void remove(bitc::AttributeKindCodes kind) { kinds &= ~bitOf(kind); }
  bool empty() const {
    return kinds == 0 && alignment == 0 && dereferenceable == 0 && strings.empty();
  }
};

struct AttributeList {
  Attributes function;
  Attributes result;
  std::vector<Attributes> parameters;
};

class AttributeTable {
 public:
  using Record = std::vector<uint64_t>;

  // The number by which records name the list; zero for an empty one.
  uint32_t numberOf(const AttributeList& list);

  // A group lacks its first operand, which is its place here, from 1.
  const std::vector<Record>& groups() const { return groups_.records; }
  const std::vector<Record>& lists() const { return lists_.records; }

 private:
  struct Numbering {
    std::vector<Record> records;
    std::map<Record, uint32_t> numbers;

    uint32_t numberOf(const Record& record);
  };

  Numbering groups_, lists_;
};

}  // namespace spirula::to_llvm::bc
