#include "from_llvm/bitcode/metadata.h"

#include <llvm/Bitcode/LLVMBitCodes.h>

#include <algorithm>

#include "from_llvm/bitcode/bit_cursor.h"

namespace spirula::from_llvm {

namespace {

namespace bitc = llvm::bitc;

constexpr uint64_t kMaxKinds = 1 << 16;

constexpr std::pair<std::string_view, MetadataKind> kKindNames[] = {
    {"llvm.loop", MetadataKind::Loop},
    {"nontemporal", MetadataKind::Nontemporal},
    {"dbg", MetadataKind::Debug},
    {"fpmath", MetadataKind::FpMath},
    {"spirv.Decorations", MetadataKind::Decorations},
    {"spirv.DecorationCacheControlINTEL", MetadataKind::CacheControls},
    {"spirv.ParameterDecorations", MetadataKind::ParameterDecorations},
    {"kernel_arg_addr_space", MetadataKind::ArgumentAddressSpaces},
    {"kernel_arg_type", MetadataKind::ArgumentTypes},
    {"kernel_arg_base_type", MetadataKind::ArgumentBaseTypes},
    {"kernel_arg_access_qual", MetadataKind::ArgumentAccess},
    {"kernel_arg_type_qual", MetadataKind::ArgumentQualifiers},
    {"kernel_arg_name", MetadataKind::ArgumentNames},
    {"reqd_work_group_size", MetadataKind::RequiredWorkgroupSize},
    {"work_group_size_hint", MetadataKind::WorkgroupSizeHint},
    {"vec_type_hint", MetadataKind::VectorTypeHint},
    {"intel_reqd_sub_group_size", MetadataKind::RequiredSubgroupSize},
    {"max_work_group_size", MetadataKind::MaxWorkgroupSize},
    {"max_global_work_dim", MetadataKind::MaxWorkDimensions},
    {"no_global_work_offset", MetadataKind::NoGlobalOffset},
    {"num_simd_work_items", MetadataKind::SimdWorkItems},
};

}  // namespace

MetadataRef findAttachment(const Attachments& attachments, MetadataKind kind) {
  for (const Attachment& attachment : attachments) {
    if (attachment.kind == kind) return attachment.node;
  }
  return 0;
}

void Metadata::readKinds(const Bitstream& stream, const BlockRange& range) {
  forEachRecord(stream, range, scratch_, [&](Record record) {
    if (record.code != bitc::METADATA_KIND) return;
    const std::span<const uint64_t> text = record.from(1);
    for (const auto& [name, kind] : kKindNames) {
      if (!std::equal(name.begin(), name.end(), text.begin(), text.end())) continue;
      require(record[0] < kMaxKinds, "a kind of metadata has too large a number");
      if (kinds_.size() <= record[0]) kinds_.resize(record[0] + 1);
      kinds_[record[0]] = kind;
      if (record[0] < 64) ignoredKinds_ &= ~(uint64_t{1} << record[0]);
    }
  });
}

void Metadata::readNodes(const Bitstream& stream, const BlockRange& range) {
  forEachRecord(stream, range, scratch_, [&](Record record) {
    if (record.code == bitc::METADATA_STRINGS) {
      readStrings(record, stream.blobOf(record));
    } else {
      readRecord(record);
    }
  });
}

// The blob has the lengths as a bitstream, and then the characters.
void Metadata::readStrings(Record record, std::string_view blob) {
  require(record[1] <= blob.size(), "the metadata strings are cut short");
  BitCursor lengths(blob, 0, 8 * record[1]);
  std::string_view characters = blob.substr(record[1]);
  for (uint64_t count = record[0]; count > 0; --count) {
    const uint64_t length = lengths.variable(6);
    require(length <= characters.size(), "the metadata strings are cut short");
    nodes_.push_back({Sort::String, 0, strings_.size()});
    strings_.push_back(characters.substr(0, length));
    characters.remove_prefix(length);
  }
}

void Metadata::readRecord(Record record) {
  switch (record.code) {
  case bitc::METADATA_NAME: named_.push_back({record.text(), {}}); break;
  case bitc::METADATA_NAMED_NODE:
    require(!named_.empty(), "named metadata has no name");
    for (const uint64_t number : record.operands) named_.back().nodes.push_back(number + 1);
    break;
  case bitc::METADATA_GLOBAL_DECL_ATTACHMENT:
    symbolAttachments_.emplace_back(record[0], Attachments{});
    appendAttachments(record.from(1), symbolAttachments_.back().second);
    break;
  case bitc::METADATA_KIND:
  case bitc::METADATA_INDEX_OFFSET:
  case bitc::METADATA_INDEX: break;
  case bitc::METADATA_NODE:
  case bitc::METADATA_DISTINCT_NODE:
    nodes_.push_back({Sort::Tuple, static_cast<uint32_t>(record.size()), pool_.size()});
    pool_.insert(pool_.end(), record.operands.begin(), record.operands.end());
    break;
  case bitc::METADATA_VALUE: nodes_.push_back({Sort::Value, 0, record[1]}); break;
  case bitc::METADATA_FILE: addDebugNode({Sort::File, 0, record[1]}, record); break;
  case bitc::METADATA_SUBPROGRAM:
    addDebugNode({Sort::Scope, static_cast<uint32_t>(record[5]), record[4]}, record);
    break;
  case bitc::METADATA_LEXICAL_BLOCK:
  case bitc::METADATA_LEXICAL_BLOCK_FILE: addDebugNode({Sort::Scope, 0, record[2]}, record); break;
  default: addDebugNode({}, record); break;
  }
}

void Metadata::addDebugNode(Node node, Record record) {
  pool_.insert(pool_.end(), {record.code, record.size()});
  node.record = pool_.size();
  pool_.insert(pool_.end(), record.operands.begin(), record.operands.end());
  nodes_.push_back(node);
}

Record Metadata::record(MetadataRef node) const {
  const size_t first = node - 1 < nodes_.size() ? nodes_[node - 1].record : 0;
  if (first == 0) return {};
  return {static_cast<uint32_t>(pool_[first - 2]), {pool_.data() + first, pool_[first - 1]}};
}

void Metadata::dropFunctionNodes() {
  nodes_.resize(moduleSize_.first);
  pool_.resize(moduleSize_.second);
}

void Metadata::appendAttachments(std::span<const uint64_t> pairs, Attachments& attachments) const {
  for (size_t index = 0; index + 1 < pairs.size(); index += 2) {
    const MetadataKind found = kind(pairs[index]);
    if (found == MetadataKind::Ignored || findAttachment(attachments, found) != 0) continue;
    attachments.push_back({found, pairs[index + 1] + 1});
  }
}

const Metadata::Node* Metadata::find(MetadataRef node, Sort sort) const {
  return node - 1 < nodes_.size() && nodes_[node - 1].sort == sort ? &nodes_[node - 1] : nullptr;
}

std::vector<MetadataRef> Metadata::named(std::string_view name) const {
  for (const Named& entry : named_) {
    if (entry.name == name) return entry.nodes;
  }
  return {};
}

std::span<const MetadataRef> Metadata::tuple(MetadataRef node) const {
  const Node* found = find(node, Sort::Tuple);
  if (found == nullptr) return {};
  return {pool_.data() + found->data, found->size};
}

MetadataRef Metadata::element(MetadataRef node, size_t index) const {
  const std::span<const MetadataRef> elements = tuple(node);
  return index < elements.size() ? elements[index] : 0;
}

std::string_view Metadata::string(MetadataRef node) const {
  const Node* found = find(node, Sort::String);
  return found != nullptr ? strings_[found->data] : std::string_view{};
}

std::optional<uint64_t> Metadata::value(MetadataRef node) const {
  const Node* found = find(node, Sort::Value);
  return found != nullptr ? std::optional(found->data) : std::nullopt;
}

uint32_t Metadata::lineOf(MetadataRef subprogram) const {
  const Node* found = find(subprogram, Sort::Scope);
  return found != nullptr ? found->size : 0;
}

MetadataRef Metadata::fileOf(MetadataRef scope) const {
  const Node* found = find(scope, Sort::Scope);
  return found != nullptr ? found->data : 0;
}

std::string_view Metadata::fileName(MetadataRef file) const {
  const Node* found = find(file, Sort::File);
  return found != nullptr ? string(found->data) : std::string_view{};
}

}  // namespace spirula::from_llvm
