// The metadata of a bitcode module. A node is a record of the metadata block, so any kind can be
// made, debug information too:
//
//   table.node(bitc::METADATA_LEXICAL_BLOCK, {kDistinct, scope, file, line, column});
//
// Give a record the operands that LLVM 15 writes: later readers take those, but not the reverse.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>

#include <map>
#include <string_view>
#include <vector>

#include "to_llvm/bitcode/value.h"

namespace spirula::to_llvm::bc {

// A string or a node; by default, none.
struct Metadata {
  uint32_t number = 0;  // From 1, among those of its kind.
  bool isString = false;

  explicit operator bool() const { return number != 0; }
  bool operator==(const Metadata&) const = default;
};

struct MetadataOperand {
  MetadataOperand(uint64_t value) : literal(value) {}
  MetadataOperand(Metadata target) : reference(target) {}
  // For the few operands that cannot be null, and so count from zero.
  static MetadataOperand required(Metadata target) {
    MetadataOperand operand(target);
    operand.literal = ~uint64_t{0};
    return operand;
  }

  uint64_t literal = 0;  // The reference's number is added to it.
  Metadata reference{};
};

// The first operand of most debug records.
inline constexpr uint64_t kUniqued = 0, kDistinct = 1;

struct Attachment {
  uint32_t kind;  // From `MetadataTable::kind`.
  Metadata node;
};

class MetadataTable {
 public:
  using Operands = llvm::ArrayRef<MetadataOperand>;

  struct Node {
    bitc::MetadataCodes code = bitc::METADATA_NODE;
    uint32_t first = 0, count = 0;
    Value value{};  // For METADATA_VALUE, which has no other operands.
  };

  Metadata string(std::string_view text);
  Metadata value(Value constant);
  // Equal nodes are left to the reader to merge.
  Metadata node(bitc::MetadataCodes code, Operands operands) {
    return define(reserve(), code, operands);
  }
  Metadata tuple(Operands items) { return node(bitc::METADATA_NODE, items); }
  // A node to refer to now and `define` later, as cycles need.
  Metadata reserve();
  Metadata define(Metadata reserved, bitc::MetadataCodes code, Operands operands);

  // The nodes of a name such as "llvm.module.flags", which exists from now on.
  std::vector<Metadata>& named(std::string_view name);
  // Such as "dbg". The text must outlive the table.
  uint32_t kind(std::string_view name);

  const std::vector<llvm::StringRef>& strings() const { return strings_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  Operands operands(const Node& node) const {
    return Operands(operands_).slice(node.first, node.count);
  }
  const auto& names() const { return names_; }
  const std::vector<std::string_view>& kinds() const { return kinds_; }

 private:
  llvm::StringMap<Metadata> knownStrings_;
  std::vector<llvm::StringRef> strings_;
  llvm::DenseMap<uint32_t, Metadata> knownValues_;
  std::vector<Node> nodes_;
  std::vector<MetadataOperand> operands_;
  std::map<std::string, std::vector<Metadata>> names_;
  std::vector<std::string_view> kinds_;
};

}  // namespace spirula::to_llvm::bc
