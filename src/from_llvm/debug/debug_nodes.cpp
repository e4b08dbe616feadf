#include "from_llvm/debug/debug_nodes.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Bitcode/LLVMBitCodes.h>

#include <array>

#include "from_llvm/metadata/locations.h"
#include "spec/spec.h"

namespace spirula::from_llvm {
namespace {

namespace bitc = llvm::bitc;
namespace dwarf = llvm::dwarf;
using debug::Kind;
using debug::Node;
using debug::Ref;

// LLVM's DIFlags.
constexpr uint64_t kForwardDeclaration = 1 << 2, kArtificial = 1 << 6, kVector = 1 << 11,
                   kStaticMember = 1 << 12;
// Where derived and composite types have these.
constexpr size_t kTag = 1, kBaseType = 6, kSize = 7, kOffset = 9, kFlags = 10, kElements = 11,
                 kAddressSpace = 12;
// In the first operand, since LLVM 21: the size is metadata.
constexpr uint64_t kSizeIsNode = 2, kCompositeSizeIsNode = 4;

uint32_t encodingOf(uint64_t code) {
  if (code == dwarf::DW_ATE_address || code == dwarf::DW_ATE_boolean) return code;
  if (code >= dwarf::DW_ATE_float && code <= dwarf::DW_ATE_unsigned_char) return code - 1;
  return dwarf::DW_ATE_unsigned - 1;
}

uint32_t storageOf(uint64_t spacePlusOne) {
  constexpr std::array kClasses{StorageClass::Generic, StorageClass::Function,
                                StorageClass::CrossWorkgroup, StorageClass::UniformConstant,
                                StorageClass::Workgroup};
  return static_cast<uint32_t>(kClasses[spacePlusOne < kClasses.size() ? spacePlusOne : 0]);
}

uint32_t word(Record record, size_t index) { return static_cast<uint32_t>(record.orZero(index)); }

}  // namespace

DebugNodes::DebugNodes(const Bitcode& bitcode, debug::Info& info)
    : bitcode_(bitcode),
      metadata_(bitcode.metadata),
      info_(info),
      moduleNodes_(bitcode.metadata.size()) {}

std::string DebugNodes::string(MetadataRef metadata) const {
  const std::string_view text = metadata_.string(metadata);
  return std::string(text.substr(0, text.find('\0')));
}

uint64_t DebugNodes::size(Record record, size_t index, uint64_t flag) const {
  const uint64_t given = record.orZero(index);
  return (record.orZero(0) & flag) != 0 ? bitcode_.integer(given).value_or(0) : given;
}

Ref DebugNodes::ofKind(MetadataRef metadata, Kind kind) {
  const Ref ref = node(metadata);
  return info_.is(ref, kind) ? ref : 0;
}

Ref DebugNodes::type(MetadataRef metadata) {
  const Ref ref = node(metadata);
  return info_.isType(ref) ? ref : 0;
}

// Classes and namespaces do not count, so what is in them is in the whole program.
Ref DebugNodes::scope(MetadataRef metadata) {
  if (metadata_.fileOf(metadata) == 0) return 0;
  const Ref ref = node(metadata);
  return info_.isScope(ref) ? ref : 0;
}

Ref DebugNodes::node(MetadataRef metadata) {
  if (const auto known = refs_.find(metadata); known != refs_.end()) return known->second;
  if (metadata == 0 || depth_ == debug::kMaxDepth) return 0;
  refs_[metadata] = 0;
  ++depth_;
  const Ref made = read(metadata, metadata_.record(metadata));
  --depth_;
  return refs_[metadata] = made;
}

// Types, variables and functions have their name third, and then their place.
Node DebugNodes::head(Kind kind, Record record) {
  const size_t file = kind == Kind::Function || kind == Kind::Global ? 4 : 3;
  return {.kind = kind,
          .name = string(record.orZero(2)),
          .text = file == 4 ? string(record.orZero(3)) : std::string(),
          .file = ofKind(record.orZero(file), Kind::File),
          .line = word(record, file + 1)};
}

Ref DebugNodes::read(MetadataRef metadata, Record record) {
  switch (record.code) {
  case bitc::METADATA_FILE:
    return info_.file(string(record.orZero(1)), metadata_.string(record.orZero(5)));
  case bitc::METADATA_BASIC_TYPE:
    if (record.orZero(kTag) != dwarf::DW_TAG_base_type) return 0;
    return info_.add({.kind = Kind::Basic,
                      .name = string(record.orZero(2)),
                      .size = size(record, 3, kSizeIsNode),
                      .detail = encodingOf(record.orZero(5))});
  case bitc::METADATA_DERIVED_TYPE: return readDerived(record);
  case bitc::METADATA_COMPOSITE_TYPE: return readComposite(metadata, record);
  case bitc::METADATA_ENUMERATOR: {
    const bool hasWidth = (record.orZero(0) & 4) != 0;
    return info_.add({.kind = Kind::Enumerator,
                      .name = string(record.orZero(2)),
                      .value = decodeSigned(record.orZero(hasWidth ? 3 : 1))});
  }
  case bitc::METADATA_SUBROUTINE_TYPE: {
    const std::span<const MetadataRef> types = metadata_.tuple(record.orZero(2));
    Node made{.kind = Kind::Signature, .type = types.empty() ? 0 : type(types[0])};
    for (size_t index = 1; index < types.size(); ++index) made.parts.push_back(type(types[index]));
    return info_.add(std::move(made));
  }
  case bitc::METADATA_SUBPROGRAM: return readFunction(metadata, record);
  case bitc::METADATA_LEXICAL_BLOCK_FILE: return scope(record.orZero(1));
  case bitc::METADATA_GLOBAL_VAR_EXPR: return ofKind(record.orZero(1), Kind::Global);
  default: return readPlaced(record);
  }
}

Ref DebugNodes::readDerived(Record record) {
  if ((record.orZero(kFlags) & kStaticMember) != 0) return 0;
  Node made = head(Kind::Qualified, record);
  made.type = type(record.orZero(kBaseType));
  switch (record.orZero(kTag)) {
  case dwarf::DW_TAG_const_type: made.detail = debug::kConst; break;
  case dwarf::DW_TAG_volatile_type: made.detail = debug::kVolatile; break;
  case dwarf::DW_TAG_restrict_type: made.detail = debug::kRestrict; break;
  case dwarf::DW_TAG_atomic_type: made.detail = debug::kAtomic; break;
  case dwarf::DW_TAG_typedef: made.kind = Kind::Typedef; break;
  case dwarf::DW_TAG_pointer_type:
  case dwarf::DW_TAG_reference_type:
  case dwarf::DW_TAG_rvalue_reference_type:
    made.kind = Kind::Pointer;
    made.detail = storageOf(record.orZero(kAddressSpace));
    break;
  case dwarf::DW_TAG_inheritance:  // A base class is a member with the class's name.
  case dwarf::DW_TAG_member:
    made.kind = Kind::Member;
    made.size = size(record, kSize, kSizeIsNode);
    made.value = size(record, kOffset, kSizeIsNode);
    if (record.orZero(kTag) == dwarf::DW_TAG_inheritance && made.type != 0) {
      made.name = info_[made.type].name;
      made.size = info_[made.type].size;
    }
    break;
  default: return 0;
  }
  return info_.add(std::move(made));
}

Ref DebugNodes::readArray(Record record) {
  const Kind kind = (record.orZero(kFlags) & kVector) != 0 ? Kind::Vector : Kind::Array;
  Ref made = type(record.orZero(kBaseType));
  const std::span<const MetadataRef> ranges = metadata_.tuple(record.orZero(kElements));
  for (size_t index = std::min<size_t>(ranges.size(), debug::kMaxDepth); index-- > 0;) {
    const int64_t count = bitcode_.integer(metadata_.record(ranges[index]).orZero(1)).value_or(0);
    made = info_.add(
        {.kind = kind, .type = made, .size = static_cast<uint64_t>(std::max<int64_t>(count, 0))});
  }
  return made;
}

Ref DebugNodes::readComposite(MetadataRef metadata, Record record) {
  const uint64_t tag = record.orZero(kTag);
  if (tag == dwarf::DW_TAG_array_type) return readArray(record);
  const bool isEnum = tag == dwarf::DW_TAG_enumeration_type;
  Node made = head(isEnum ? Kind::Enum : Kind::Composite, record);
  made.size = size(record, kSize, kCompositeSizeIsNode);
  if (isEnum) {
    made.type = type(record.orZero(kBaseType));
  } else {
    made.detail = tag == dwarf::DW_TAG_class_type   ? debug::kClass
                  : tag == dwarf::DW_TAG_union_type ? debug::kUnion
                                                    : debug::kStruct;
    made.isDeclaration = true;
    refs_[metadata] = info_.add(made);
    if ((record.orZero(kFlags) & kForwardDeclaration) != 0) return refs_[metadata];
    made.isDeclaration = false;
  }
  for (const MetadataRef element : metadata_.tuple(record.orZero(kElements))) {
    if (metadata_.record(element).code == bitc::METADATA_SUBPROGRAM) continue;
    if (const Ref part = ofKind(element, isEnum ? Kind::Enumerator : Kind::Member))
      made.parts.push_back(part);
  }
  return info_.add(std::move(made));
}

Ref DebugNodes::readFunction(MetadataRef metadata, Record record) {
  constexpr size_t kSignature = 6, kFunctionFlags = 11, kRetainedNodes = 15;
  Node made = head(Kind::Function, record);
  if (made.name.starts_with(kKernelBodyPrefix)) made.name.erase(0, kKernelBodyPrefix.size());
  made.type = ofKind(record.orZero(kSignature), Kind::Signature);
  if (made.type == 0) made.type = info_.add({Kind::Signature});
  made.isArtificial = (record.orZero(kFunctionFlags) & kArtificial) != 0;
  const Ref function = refs_[metadata] = info_.add(std::move(made));
  const std::span<const MetadataRef> retained = metadata_.tuple(record.orZero(kRetainedNodes));
  retained_.insert(retained_.end(), retained.begin(), retained.end());
  return function;
}

void DebugNodes::readRetained() {
  while (!retained_.empty()) {
    for (const MetadataRef metadata : std::exchange(retained_, {})) node(metadata);
  }
}

// Blocks, variables and calls.
Ref DebugNodes::readPlaced(Record record) {
  Node made{Kind::Block};
  switch (record.code) {
  case bitc::METADATA_GLOBAL_VAR:
    made = head(Kind::Global, record);
    made.scope = scope(record.orZero(1));
    made.type = type(record.orZero(6));
    return made.name.empty() ? 0 : info_.add(std::move(made));
  case bitc::METADATA_LEXICAL_BLOCK:
    made = {.kind = Kind::Block,
            .file = ofKind(record.orZero(2), Kind::File),
            .line = word(record, 3),
            .column = word(record, 4),
            .scope = scope(record.orZero(1))};
    break;
  case bitc::METADATA_LOCAL_VAR:
    made = head(Kind::Local, record);
    made.scope = scope(record.orZero(1));
    made.type = type(record.orZero(5));
    made.detail = word(record, 6);
    made.isArtificial = (record.orZero(7) & kArtificial) != 0;
    break;
  case bitc::METADATA_LOCATION:
    made = {.kind = Kind::Call,
            .line = word(record, 1),
            .column = word(record, 2),
            .scope = scope(record.orZero(3) + 1),
            .type = ofKind(record.orZero(4), Kind::Call)};
    break;
  default: break;
  }
  return made.scope != 0 ? info_.add(std::move(made)) : 0;
}

}  // namespace spirula::from_llvm
