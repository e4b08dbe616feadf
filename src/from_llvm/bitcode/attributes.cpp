#include "from_llvm/bitcode/attributes.h"

#include <llvm/Bitcode/LLVMBitCodes.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "support/numbers.h"

namespace spirula::from_llvm {

namespace {

namespace bitc = llvm::bitc;

enum class Form : uint8_t {
  Flag = 0,
  Integer = 1,
  Key = 3,
  KeyAndValue = 4,
  MissingType = 5,
  Type = 6,
  Range = 7,
  RangeList = 8,
};

// `memory(...)` has two bits for each kind of location: read, then write.
constexpr uint64_t kWriteEffects = 0xaaaaaaaaaaaaaaaa;

void apply(Attributes& attributes, uint64_t kind, uint64_t value) {
  switch (kind) {
  case bitc::ATTR_KIND_Z_EXT: attributes.zeroExtend = true; break;
  case bitc::ATTR_KIND_S_EXT: attributes.signExtend = true; break;
  case bitc::ATTR_KIND_BY_VAL: attributes.byValue = true; break;
  case bitc::ATTR_KIND_BYREF: attributes.byReference = true; break;
  case bitc::ATTR_KIND_NO_RETURN: attributes.noReturn = true; break;
  case bitc::ATTR_KIND_STRUCT_RET: attributes.structReturn = true; break;
  case bitc::ATTR_KIND_NO_ALIAS: attributes.noAlias = true; break;
  case bitc::ATTR_KIND_NO_CAPTURE: attributes.noCapture = true; break;
  case bitc::ATTR_KIND_CAPTURES: attributes.noCapture = value == 0; break;
  case bitc::ATTR_KIND_READ_ONLY: attributes.noWrite = true; break;
  case bitc::ATTR_KIND_READ_NONE: attributes.noWrite = attributes.noAccess = true; break;
  case bitc::ATTR_KIND_MEMORY:
    attributes.noWrite = (value & kWriteEffects) == 0;
    attributes.noAccess = value == 0;
    break;
  case bitc::ATTR_KIND_CONVERGENT: attributes.convergent = true; break;
  case bitc::ATTR_KIND_ALWAYS_INLINE: attributes.alwaysInline = true; break;
  case bitc::ATTR_KIND_NO_INLINE: attributes.noInline = true; break;
  case bitc::ATTR_KIND_OPTIMIZE_NONE: attributes.optimizeNone = true; break;
  case bitc::ATTR_KIND_ALIGNMENT: attributes.alignment = value; break;
  default: break;
  }
}

void apply(Attributes& attributes, std::string_view key, std::string_view value) {
  if (key == "hlsl.shader") {
    attributes.isEntryPoint = true;
    attributes.isComputeShader = value == "compute";
  } else if (key == "hlsl.numthreads") {
    for (uint32_t& count : attributes.threadCounts) {
      const std::string_view first = value.substr(0, value.find(','));
      count = parseNumber<uint32_t>(first).value_or(0);
      value.remove_prefix(std::min(first.size() + 1, value.size()));
    }
  } else if (key == "target-cpu" && value.starts_with("gfx1") && attributes.waveSize == 0) {
    attributes.waveSize = 32;
  } else if (key == "target-features") {
    if (value.find("+wavefrontsize32") != std::string_view::npos) attributes.waveSize = 32;
    if (value.find("+wavefrontsize64") != std::string_view::npos) attributes.waveSize = 64;
  }
}

class GroupParser {
 public:
  explicit GroupParser(Record record) : record_(record) {}

  Attributes parse() {
    while (position_ < record_.size()) parseAttribute();
    return attributes_;
  }

 private:
  uint64_t take() { return record_[position_++]; }

  std::string takeString() {
    const std::span<const uint64_t> rest = record_.from(position_);
    const auto end = std::ranges::find(rest, 0U);
    position_ += end - rest.begin();
    take();
    return {rest.begin(), end};
  }

  void skipRange(uint64_t width) {
    uint64_t words = 2;
    if (width > 64) {
      const uint64_t counts = take();
      words = (counts & 0xffffffff) + (counts >> 32);
    }
    for (; words > 0; --words) take();
  }

  void parseKey(Form form) {
    const std::string key = takeString();
    if (key == "referenced-indirectly") attributes_.referencedIndirectly = true;
    if (key.starts_with("VC")) attributes_.vectorCompute = true;
    if (form == Form::KeyAndValue) apply(attributes_, key, takeString());
  }

  void parseAttribute() {
    const auto form = static_cast<Form>(take());
    if (form == Form::Key || form == Form::KeyAndValue) {
      parseKey(form);
      return;
    }
    const uint64_t kind = take();
    switch (form) {
    case Form::Flag:
    case Form::MissingType: apply(attributes_, kind, 0); break;
    case Form::Integer: apply(attributes_, kind, take()); break;
    case Form::Type:
      attributes_.pointee = take();
      apply(attributes_, kind, 0);
      break;
    case Form::Range: skipRange(take()); break;
    case Form::RangeList: {
      uint64_t count = take();
      for (const uint64_t width = take(); count > 0; --count) skipRange(width);
      break;
    }
    default: damaged("an attribute has an unknown form");
    }
  }

  Record record_;
  size_t position_ = 2;  // After the group's id and its slot.
  Attributes attributes_;
};

}  // namespace

const Attributes& AttributeList::at(uint64_t slot) const {
  static constexpr Attributes kNone;
  const auto found = std::partition_point(groups_.begin(), groups_.end(),
                                          [&](const Group& group) { return group.slot < slot; });
  return found != groups_.end() && found->slot == slot ? found->attributes : kNone;
}

void AttributeTable::readGroups(const Bitstream& stream, const BlockRange& range) {
  forEachRecord(stream, range, [&](Record record) {
    if (record.code != bitc::PARAMATTR_GRP_CODE_ENTRY) return;
    groups_[record[0]] = {record[1], GroupParser(record).parse()};
  });
}

void AttributeTable::readLists(const Bitstream& stream, const BlockRange& range) {
  forEachRecord(stream, range, [&](Record record) {
    if (record.code != bitc::PARAMATTR_CODE_ENTRY) return;
    std::vector<AttributeList::Group>& groups = lists_.emplace_back().groups_;
    groups.reserve(record.size());
    for (const uint64_t id : record.operands) {
      const auto found = groups_.find(id);
      require(found != groups_.end(), "an attribute group does not exist");
      groups.push_back(found->second);
    }
    std::sort(groups.begin(), groups.end(),
              [](const auto& left, const auto& right) { return left.slot < right.slot; });
  });
}

}  // namespace spirula::from_llvm
