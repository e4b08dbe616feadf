#include "run/array.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "support/bits.h"
#include "support/diagnostics.h"
#include "support/numbers.h"

namespace spirula::run {
namespace {

using Kind = ElementType::Kind;

struct NamedType {
  std::string_view name;
  Kind kind;
  uint64_t size;
};

constexpr NamedType kNamedTypes[] = {
    {"bool", Kind::Bool, 1},    {"i1", Kind::Bool, 1},      {"i8", Kind::Signed, 1},
    {"i16", Kind::Signed, 2},   {"i32", Kind::Signed, 4},   {"i64", Kind::Signed, 8},
    {"u8", Kind::Unsigned, 1},  {"u16", Kind::Unsigned, 2}, {"u32", Kind::Unsigned, 4},
    {"u64", Kind::Unsigned, 8}, {"f16", Kind::Float, 2},    {"bf16", Kind::BFloat, 2},
    {"f32", Kind::Float, 4},    {"f64", Kind::Float, 8},    {"c64", Kind::Complex, 8},
    {"c128", Kind::Complex, 16}};

// The kernel's integers have no sign, so either reading of their bits will do.
std::optional<uint64_t> parseInteger(std::string_view text, unsigned width) {
  const bool isNegative = text.starts_with('-');
  if (isNegative) text.remove_prefix(1);
  const bool isHex = text.starts_with("0x");
  const auto magnitude = parseNumber<uint64_t>(text.substr(isHex ? 2 : 0), isHex ? 16 : 10);
  if (!magnitude || *magnitude > (isNegative ? lowBits(width - 1) + 1 : lowBits(width))) {
    return std::nullopt;
  }
  return isNegative ? 0 - *magnitude : *magnitude;
}

std::optional<uint64_t> parseScalar(std::string_view text, const ElementType& type) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  if (text.starts_with('+')) text.remove_prefix(1);
  if (type.isInteger() || type.kind == Kind::Bool) {
    if (text == "true" || text == "1") return 1;
    if (text == "false" || text == "0") return 0;
    if (type.kind == Kind::Bool) return std::nullopt;
    return parseInteger(text, static_cast<unsigned>(type.size * 8));
  }
  const std::optional<double> value = parseNumber<double>(text);
  if (!value) return std::nullopt;
  const FloatFormat format = type.size == 8              ? kDouble
                             : type.size == 4            ? kSingle
                             : type.kind == Kind::BFloat ? kBFloat16
                                                         : kHalf;
  const uint64_t bits = encodeFloat(*value, format);
  if (std::isfinite(*value) && !std::isfinite(decodeFloat(bits, format))) return std::nullopt;
  return bits;
}

std::string formatElement(const ElementType& element, std::string_view bytes) {
  if (element.kind == Kind::Record) {
    std::string text;
    for (const char byte : bytes) text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    return text;
  }
  if (element.kind == Kind::Complex) {
    const ElementType part{Kind::Float, element.size / 2};
    const std::string imaginary = formatElement(part, bytes.substr(part.size));
    return fmt::format("{}{}{}i", formatElement(part, bytes.substr(0, part.size)),
                       imaginary.starts_with('-') ? "" : "+", imaginary);
  }
  reflect::Type type;
  type.kind = element.kind == Kind::Bool ? reflect::TypeKind::Bool
              : element.isInteger()      ? reflect::TypeKind::Int
                                         : reflect::TypeKind::Float;
  type.width = static_cast<uint32_t>(element.size * 8);
  type.isSigned = element.kind == Kind::Signed;
  type.isBFloat = element.kind == Kind::BFloat;
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof bits));
  return reflect::formatScalar(type, bits);
}

// Joins what `item` gives for each index, or for the first and last few.
template <typename Item>
std::string joinEnds(uint64_t count, uint64_t most, std::string_view separator, Item item) {
  std::string text;
  for (uint64_t index = 0; index < count; ++index) {
    if (index != 0) text += separator;
    if (count > most && index == most / 2) {
      text += "...";
      index = count - most / 2 - 1;
    } else {
      text += item(index);
    }
  }
  return text;
}

}  // namespace

std::optional<ElementType> findElementType(std::string_view name) {
  for (const NamedType& known : kNamedTypes) {
    if (known.name == name) return ElementType{known.kind, known.size};
  }
  return std::nullopt;
}

std::string nameOf(const ElementType& type) {
  for (const NamedType& known : kNamedTypes) {
    if (known.kind == type.kind && known.size == type.size) return std::string(known.name);
  }
  return fmt::format("record<{} bytes>", type.size);
}

ElementType elementTypeOf(const reflect::Type& scalar) {
  if (scalar.kind == reflect::TypeKind::Bool) return {Kind::Bool, 1};
  if (scalar.kind == reflect::TypeKind::Int) return {Kind::Signed, scalar.size};
  if (scalar.size == 1) return {Kind::Unsigned, 1};  // numpy has no floats of eight bits.
  return {scalar.isBFloat ? Kind::BFloat : Kind::Float, scalar.size};
}

uint64_t byteCount(const ElementType& element, const std::vector<uint64_t>& shape) {
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return 0;
  uint64_t bytes = element.size;
  for (const uint64_t size : shape) {
    if (bytes > kMaxArrayBytes / size) fail({}, "an array may have 16 GiB at most");
    bytes *= size;
  }
  return bytes;
}

Array parseZeros(std::string_view text) {
  Array array;
  for (size_t end = text.find('x'); end != std::string_view::npos; end = text.find('x')) {
    const auto size = parseNumber<uint64_t>(text.substr(0, end));
    if (!size) break;
    array.shape.push_back(*size);
    text.remove_prefix(end + 1);
  }
  const std::optional<ElementType> element = findElementType(text);
  if (!element) {
    std::string names;
    for (const NamedType& known : kNamedTypes) names += fmt::format(" {}", known.name);
    fail({}, "expected a shape and a type after 'zeros:', such as 4x8xf32; the types are{}", names);
  }
  array.element = *element;
  array.bytes.resize(byteCount(array.element, array.shape));
  return array;
}

Array parseNumbers(std::string_view text, const ElementType& element) {
  const ElementType part =
      element.kind == Kind::Complex ? ElementType{Kind::Float, element.size / 2} : element;
  Array array{element};
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    const std::string_view number = text.substr(start, end - start);
    const std::optional<uint64_t> bits = parseScalar(number, part);
    if (!bits) fail({}, "'{}' is not a value of type {}", number, nameOf(part));
    for (uint64_t byte = 0; byte < part.size; ++byte) {
      array.bytes += static_cast<char>(*bits >> 8 * byte);
    }
    start = end + 1;
  }
  if (array.bytes.size() % element.size != 0) {
    fail({}, "a complex number is two numbers, the real part and then the imaginary");
  }
  array.shape = {array.bytes.size() / element.size};
  return array;
}

std::string describeShape(const Array& array) {
  std::string text;
  for (const uint64_t size : array.shape) text += std::to_string(size) + 'x';
  return text + nameOf(array.element);
}

std::string formatElements(const Array& array) {
  constexpr uint64_t kMostRows = 16, kMostColumns = 16;
  if (array.bytes.empty()) return {};
  const uint64_t size = array.element.size;
  const uint64_t columns = array.shape.empty() ? 1 : array.shape.back();
  const auto formatRow = [&](uint64_t row) {
    return joinEnds(columns, kMostColumns, " ", [&](uint64_t column) {
      return formatElement(
          array.element,
          std::string_view(array.bytes).substr((row * columns + column) * size, size));
    });
  };
  return "  " + joinEnds(array.bytes.size() / size / columns, kMostRows, "\n  ", formatRow) + '\n';
}

}  // namespace spirula::run
