#include "to_llvm/bitcode/attributes.h"

#include <bit>

namespace spirula::to_llvm::bc {
namespace {

// What a group is for, and how each of its attributes is encoded.
constexpr uint64_t kFunctionSlot = 0xffffffff, kResultSlot = 0, kFirstParameterSlot = 1;
constexpr uint64_t kPlain = 0, kWithInteger = 1, kWithString = 4, kWithType = 6;

AttributeTable::Record encode(uint64_t slot, const Attributes& attributes) {
  AttributeTable::Record record{slot};
  for (uint64_t rest = attributes.kinds; rest != 0; rest &= rest - 1) {
    const auto kind = static_cast<uint64_t>(std::countr_zero(rest));
    if (kind == bitc::ATTR_KIND_BY_VAL || kind == bitc::ATTR_KIND_STRUCT_RET) {
      record.insert(record.end(), {kWithType, kind, attributes.pointee->index});
    } else {
      record.insert(record.end(), {kPlain, kind});
    }
  }
  if (attributes.alignment != 0)
    record.insert(record.end(), {kWithInteger, bitc::ATTR_KIND_ALIGNMENT, attributes.alignment});
  if (attributes.dereferenceable != 0) {
    record.insert(record.end(),
                  {kWithInteger, bitc::ATTR_KIND_DEREFERENCEABLE, attributes.dereferenceable});
  }
  for (const auto& [key, value] : attributes.strings) {
    record.push_back(kWithString);
    for (const std::string* text : {&key, &value})
      record.insert(record.end(), text->c_str(), text->c_str() + text->size() + 1);
  }
  return record;
}

}  // namespace

uint32_t AttributeTable::Numbering::numberOf(const Record& record) {
  const auto [entry, isNew] = numbers.try_emplace(record, records.size() + 1);
  if (isNew) records.push_back(record);
  return entry->second;
}

uint32_t AttributeTable::numberOf(const AttributeList& list) {
  Record groups;
  const auto add = [&](uint64_t slot, const Attributes& attributes) {
    if (!attributes.empty()) groups.push_back(groups_.numberOf(encode(slot, attributes)));
  };
  add(kFunctionSlot, list.function);
  add(kResultSlot, list.result);
  for (size_t index = 0; index < list.parameters.size(); ++index)
    add(kFirstParameterSlot + index, list.parameters[index]);
  return groups.empty() ? 0 : lists_.numberOf(groups);
}

}  // namespace spirula::to_llvm::bc
