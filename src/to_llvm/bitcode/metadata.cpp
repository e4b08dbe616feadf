#include "to_llvm/bitcode/metadata.h"

#include <algorithm>

namespace spirula::to_llvm::bc {

Metadata MetadataTable::string(std::string_view text) {
  auto& entry = *knownStrings_.try_emplace(text).first;
  if (!entry.second) {
    strings_.push_back(entry.first());
    entry.second = {static_cast<uint32_t>(strings_.size()), true};
  }
  return entry.second;
}

Metadata MetadataTable::value(Value constant) {
  Metadata& known = knownValues_[constant.field.bits()];
  if (!known) {
    known = reserve();
    nodes_.back() = {.code = bitc::METADATA_VALUE, .value = constant};
  }
  return known;
}

Metadata MetadataTable::reserve() {
  nodes_.emplace_back();
  return {static_cast<uint32_t>(nodes_.size())};
}

Metadata MetadataTable::define(Metadata reserved, bitc::MetadataCodes code, Operands operands) {
  nodes_[reserved.number - 1] = {code, static_cast<uint32_t>(operands_.size()),
                                 static_cast<uint32_t>(operands.size())};
  operands_.insert(operands_.end(), operands.begin(), operands.end());
  return reserved;
}

std::vector<Metadata>& MetadataTable::named(std::string_view name) {
  return names_[std::string(name)];
}

uint32_t MetadataTable::kind(std::string_view name) {
  const auto found = std::ranges::find(kinds_, name);
  if (found != kinds_.end()) return found - kinds_.begin();
  kinds_.push_back(name);
  return kinds_.size() - 1;
}

}  // namespace spirula::to_llvm::bc
