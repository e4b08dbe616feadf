#include "from_llvm/types/data_layout.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "from_llvm/errors.h"
#include "ir/annotations.h"
#include "ir/types.h"
#include "ir/views.h"

namespace spirula::from_llvm {

namespace {

// Sums of a few such sizes cannot overflow.
constexpr uint64_t kMaxSize = uint64_t{1} << 48;

uint64_t saturatingProduct(uint64_t left, uint64_t right) {
  return right != 0 && left > kMaxSize / right ? kMaxSize : left * right;
}

// Removes a number, and the colon after it, from the front.
uint64_t takeNumber(std::string_view& text) {
  uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  const size_t colon = text.find(':');
  text.remove_prefix(colon == std::string_view::npos ? text.size() : colon + 1);
  return number;
}

bool isPlainLength(uint32_t lanes) {
  return lanes == 2 || lanes == 3 || lanes == 4 || lanes == 8 || lanes == 16;
}

}  // namespace

bool isPlainScalar(const Module& m, Id type) {
  const uint32_t width = bitWidth(m, type);
  return !isVector(m, type) && width >= 8 && width <= 64 && std::has_single_bit(width);
}

DataLayout::DataLayout(Module& m, std::string_view description) : m_(m) {
  // Without a description, the layout is the one that the SPIR triples have.
  if (description.empty()) integers_[64] = 8;
  while (!description.empty()) {
    const std::string_view item = description.substr(0, description.find('-'));
    description.remove_prefix(std::min(item.size() + 1, description.size()));
    if (!item.empty()) parseItem(item);
  }
}

void DataLayout::parseItem(std::string_view item) {
  const char kind = item.front();
  if (kind == 'E') refuse("the data layout is big-endian, and SPIR-V devices are little-endian");
  if (kind != 'i' && kind != 'f' && kind != 'v' && kind != 'a') return;
  item.remove_prefix(1);
  const uint64_t width = takeNumber(item);
  const uint64_t bytes = std::max<uint64_t>(takeNumber(item) / 8, 1);
  require(std::has_single_bit(bytes) && bytes <= 0x10000, "the data layout has a bad alignment");
  const auto alignment = static_cast<uint32_t>(bytes);
  switch (kind) {
  case 'i': integers_[width] = alignment; break;
  case 'f': floats_[width] = alignment; break;
  case 'v': vectors_[width] = alignment; break;
  default: structAlignment_ = alignment; break;
  }
}

Id DataLayout::emptyArray(Id element) {
  if (const Id known = emptyArrays_.get(element)) return known;
  const Id type = m_.create(Op::TypeStruct, {}, {});
  const uint32_t alignment = alignmentOf(element);
  addEntry(type, {.alignment = alignment});
  emptyArrayElements_[type] = element;
  return emptyArrays_[element] = type;
}

Id DataLayout::elementOf(Id type) const {
  if (isArray(m_, type) || isVector(m_, type)) return partType(m_, type);
  return emptyArrayElements_.get(type);
}

uint64_t DataLayout::offsetOf(Id type, uint64_t index) {
  if (const Id element = elementOf(type)) return index * sizeOf(element);
  const uint32_t first = entry(type).firstOffset;
  return offsets_[first + index];
}

DataLayout::Entry& DataLayout::addEntry(Id type, const Entry& measured) {
  if (measured.size >= kMaxSize) refuse("{} is too large for memory", describeType(m_, type));
  entries_.push_back(measured);
  places_[type] = static_cast<uint32_t>(entries_.size());
  return entries_.back();
}

DataLayout::Entry DataLayout::measure(Id type) {
  if (m_.opOf(type) == Op::TypeStruct) return measureStruct(type);
  if (isArray(m_, type)) {
    const Entry element = entry(partType(m_, type));
    const uint64_t length = partCount(m_, type).value_or(0);
    return {saturatingProduct(element.size, length), saturatingProduct(element.leaves, length),
            element.alignment};
  }
  // A handle takes the room of a pointer.
  const uint32_t width = bitWidth(m_, bitWidth(m_, type) != 0 ? type : sizeType(m_));
  const uint64_t bits = uint64_t{width} * laneCount(m_, type);
  const uint32_t alignment = scalarAlignment(type, bits);
  return {.size = alignUp(ceilDiv(bits, 8), alignment), .alignment = alignment};
}

uint32_t DataLayout::scalarAlignment(Id type, uint64_t bits) const {
  if (m_.opOf(type) == Op::TypeInt || m_.opOf(type) == Op::TypeBool) {
    const auto wider = integers_.lower_bound(bits);
    return wider != integers_.end() ? wider->second : integers_.rbegin()->second;
  }
  if (isVector(m_, type) || isFloat(m_, type)) {
    const Alignments& alignments = isVector(m_, type) ? vectors_ : floats_;
    if (const auto exact = alignments.find(bits); exact != alignments.end()) return exact->second;
  }
  return static_cast<uint32_t>(std::bit_ceil(ceilDiv(bits, 8)));
}

DataLayout::Entry DataLayout::measureStruct(Id type) {
  const bool isPacked = hasDecoration(m_, type, Decoration::CPacked);
  Entry result{.alignment = isPacked ? 1 : structAlignment_};
  std::vector<uint64_t> offsets;
  for (const Operand operand : m_[type].operands()) {
    const Entry member = entry(operand.id());
    const uint32_t alignment = isPacked ? 1 : member.alignment;
    offsets.push_back(alignUp(result.size, alignment));
    result.size = std::min(offsets.back() + member.size, kMaxSize);
    result.leaves = std::min(result.leaves + member.leaves, kMaxSize);
    result.alignment = std::max(result.alignment, alignment);
  }
  result.size = alignUp(result.size, result.alignment);
  result.firstOffset = static_cast<uint32_t>(offsets_.size());
  offsets_.insert(offsets_.end(), offsets.begin(), offsets.end());
  return result;
}

Id DataLayout::blockOf(Id type, uint32_t lanes) {
  const Id word = intType(m_, 32);
  const uint64_t count = std::max<uint64_t>(ceilDiv(sizeOf(type), uint64_t{4} * lanes), 1);
  return arrayType(m_, lanes == 1 ? word : vectorType(m_, word, lanes), count);
}

Id DataLayout::wordsOfSize(uint64_t bytes) {
  const uint32_t wordSize = 1U << std::min(std::countr_zero(bytes), 3);
  const Id word = intType(m_, 8 * wordSize);
  return bytes == wordSize ? word : arrayType(m_, word, bytes / wordSize);
}

DataLayout::Storage DataLayout::storage(Id type) {
  if (const Storage known = entry(type).storage; known.alignment != 0) return known;
  const Storage found = findStorage(type);
  return entry(type).storage = found;
}

DataLayout::Storage DataLayout::findStorage(Id type) {
  const uint64_t size = sizeOf(type);
  if (size == 0) return {.alignment = 1};
  if (m_.opOf(type) == Op::TypeStruct) return findStructStorage(type);
  if (isVector(m_, type)) return findVectorStorage(type);
  if (isArray(m_, type)) {
    const Storage element = storage(partType(m_, type));
    return {m_.intern(Op::TypeArray, {}, {element.type, view::ArrayType{m_[type]}.length}),
            element.alignment};
  }
  const uint32_t width = bitWidth(m_, type);
  return width == 0 || (isPlainScalar(m_, type) && width == 8 * size)
             ? Storage{type, static_cast<uint32_t>(size)}
             : findWordStorage(type);
}

DataLayout::Storage DataLayout::findWordStorage(Id type) {
  const Id words = wordsOfSize(sizeOf(type));
  return {words, bitWidth(m_, isArray(m_, words) ? partType(m_, words) : words) / 8};
}

DataLayout::Storage DataLayout::findVectorStorage(Id type) {
  const Id lane = scalarOf(m_, type);
  if (!isPlainScalar(m_, lane)) return findWordStorage(type);
  const uint64_t size = sizeOf(type);
  const uint32_t lanes = laneCount(m_, type), laneSize = bitWidth(m_, lane) / 8;
  if (isPlainLength(lanes) && !isPointer(m_, lane) &&
      size == uint64_t{laneSize} * std::bit_ceil(lanes)) {
    return {type, static_cast<uint32_t>(size)};
  }
  return {arrayType(m_, lane, size / laneSize), laneSize};
}

// The struct's alignment if OpenCL C would lay it out as LLVM does, and else zero.
uint32_t DataLayout::naturalAlignment(Id type) {
  if (hasDecoration(m_, type, Decoration::CPacked)) return 0;
  uint64_t end = 0;
  uint32_t alignment = 1;
  for (uint32_t index = 0; index < m_[type].size; ++index) {
    const Id member = m_[type].id(index);
    const Storage stored = storage(member);
    if (!stored.type) continue;
    if (alignUp(end, stored.alignment) != offsetOf(type, index)) return 0;
    end = offsetOf(type, index) + sizeOf(member);
    alignment = std::max(alignment, stored.alignment);
  }
  return alignUp(end, alignment) == sizeOf(type) ? alignment : 0;
}

std::vector<DataLayout::Field> DataLayout::fieldsOf(Id type, bool needsPadding) {
  std::vector<Field> fields;
  uint64_t end = 0;
  const auto padTo = [&](uint64_t offset) {
    if (!needsPadding || offset == end) return;
    fields.push_back({arrayType(m_, intType(m_, 8), offset - end), Field::kPadding});
  };
  for (uint32_t index = 0; index < m_[type].size; ++index) {
    const Id member = m_[type].id(index);
    if (sizeOf(member) == 0) continue;
    padTo(offsetOf(type, index));
    fields.push_back({storageType(member), index});
    end = offsetOf(type, index) + sizeOf(member);
  }
  padTo(sizeOf(type));
  return fields;
}

DataLayout::Storage DataLayout::findStructStorage(Id type) {
  const uint32_t alignment = naturalAlignment(type);
  std::vector<Id> members;
  for (const Field& field : fieldsOf(type, alignment == 0)) members.push_back(field.type);
  if (alignment == 0) return {packedStructType(m_, members), 1};
  return {structType(m_, members), alignment};
}

}  // namespace spirula::from_llvm
