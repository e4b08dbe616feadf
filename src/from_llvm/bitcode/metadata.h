// Metadata: strings, constants and tuples, and the records of debug information.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "from_llvm/bitcode/bitstream.h"

namespace spirula::from_llvm {

// A node's number plus one, as tuples hold it. Zero is null.
using MetadataRef = uint64_t;

// The kinds of attachment that we use, without the `!`.
enum class MetadataKind : uint8_t {
  Ignored,
  Debug,
  Loop,
  Nontemporal,
  FpMath,
  Decorations,
  CacheControls,
  ParameterDecorations,
  ArgumentAddressSpaces,
  ArgumentTypes,
  ArgumentBaseTypes,
  ArgumentAccess,
  ArgumentQualifiers,
  ArgumentNames,
  RequiredWorkgroupSize,
  WorkgroupSizeHint,
  VectorTypeHint,
  RequiredSubgroupSize,
  MaxWorkgroupSize,
  MaxWorkDimensions,
  NoGlobalOffset,
  SimdWorkItems,
};

struct Attachment {
  MetadataKind kind;
  MetadataRef node;
};
using Attachments = std::vector<Attachment>;
MetadataRef findAttachment(const Attachments& attachments, MetadataKind kind);

// Each query gives nothing for a node of another sort, or one that does not exist.
class Metadata {
 public:
  void readKinds(const Bitstream& stream, const BlockRange& range);
  void readNodes(const Bitstream& stream, const BlockRange& range);

  // A function's nodes follow the module's, and last until the next function's.
  void closeModule() { moduleSize_ = {nodes_.size(), pool_.size()}; }
  void dropFunctionNodes();

  MetadataKind kind(uint64_t number) const {
    return number < kinds_.size() ? kinds_[number] : MetadataKind::Ignored;
  }
  // A bit for each of the first 64 numbers whose kind is `Ignored`.
  uint64_t ignoredKinds() const { return ignoredKinds_; }
  // From pairs of a kind and a node's number.
  void appendAttachments(std::span<const uint64_t> pairs, Attachments& attachments) const;
  // Those of variables and function declarations, by value number.
  const std::vector<std::pair<uint64_t, Attachments>>& symbolAttachments() const {
    return symbolAttachments_;
  }

  std::vector<MetadataRef> named(std::string_view name) const;
  std::span<const MetadataRef> tuple(MetadataRef node) const;
  MetadataRef element(MetadataRef node, size_t index) const;
  std::string_view string(MetadataRef node) const;
  // The number of the value that the node wraps.
  std::optional<uint64_t> value(MetadataRef node) const;
  // Of a node of debug information.
  Record record(MetadataRef node) const;
  size_t size() const { return nodes_.size(); }
  // The DIFile of a subprogram or a lexical block.
  MetadataRef fileOf(MetadataRef scope) const;
  uint32_t lineOf(MetadataRef subprogram) const;
  std::string_view fileName(MetadataRef file) const;

 private:
  enum class Sort : uint8_t { Other, String, Value, Tuple, File, Scope };
  struct Node {
    Sort sort = Sort::Other;
    uint32_t size = 0;  // Or a subprogram's line.
    // A string's place in `strings_`, a value's number, a tuple's place in `pool_`, a file's name
    // or a scope's file.
    uint64_t data = 0;
    size_t record = 0;  // In `pool_`, where its operands follow its code and its size; or zero.
  };
  struct Named {
    std::string name;
    std::vector<MetadataRef> nodes;
  };

  const Node* find(MetadataRef node, Sort sort) const;
  void readStrings(Record record, std::string_view blob);
  void readRecord(Record record);
  void addDebugNode(Node node, Record record);

  RecordList scratch_;
  std::vector<Node> nodes_;
  std::vector<uint64_t> pool_;
  std::vector<std::string_view> strings_;
  std::pair<size_t, size_t> moduleSize_;
  std::vector<MetadataKind> kinds_;
  uint64_t ignoredKinds_ = UINT64_MAX;
  std::vector<Named> named_;
  std::vector<std::pair<uint64_t, Attachments>> symbolAttachments_;
};

}  // namespace spirula::from_llvm
