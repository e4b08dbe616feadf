#include "run/npy.h"

#include <algorithm>
#include <charconv>

#include "support/bits.h"
#include "support/diagnostics.h"
#include "support/numbers.h"

namespace spirula::run {
namespace {

using Kind = ElementType::Kind;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr unsigned kMaxRecordDepth = 32;
constexpr size_t kMaxDimensions = 64;
// numpy's letters, by `Kind`. It has no bfloat16, so that is written as its bits.
constexpr std::string_view kKindLetters = "biufucV";

// The header is a Python dictionary, with strings, numbers, tuples and lists in it.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  void parse(Array& array);

  bool isBigEndian = false;
  bool isFortranOrder = false;

 private:
  bool take(std::string_view token);
  void expect(std::string_view token) {
    if (!take(token)) fail({}, "its header is damaged: expected {}", token);
  }
  // Steps over the comma before each item but the first, and over the bracket after the last.
  bool hasItem(std::string_view closing, bool isFirst) {
    if (take(closing)) return false;
    if (!isFirst) expect(",");
    return !take(closing);
  }
  std::string_view parseString();
  std::vector<uint64_t> parseShape();
  ElementType parseType(unsigned depth);
  ElementType parseScalarType();
  uint64_t parseField(unsigned depth);

  std::string_view rest_;
};

bool HeaderParser::take(std::string_view token) {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  if (!rest_.starts_with(token)) return false;
  rest_.remove_prefix(token.size());
  return true;
}

std::string_view HeaderParser::parseString() {
  const char quote = take("\"") ? '"' : (expect("'"), '\'');
  for (size_t index = 0; index < rest_.size(); index += rest_[index] == '\\' ? 2 : 1) {
    if (rest_[index] != quote) continue;
    const std::string_view text = rest_.substr(0, index);
    rest_.remove_prefix(index + 1);
    return text;
  }
  fail({}, "its header is damaged: a string does not end");
}

std::vector<uint64_t> HeaderParser::parseShape() {
  std::vector<uint64_t> shape;
  expect("(");
  while (hasItem(")", shape.empty())) {
    if (shape.size() == kMaxDimensions) fail({}, "it has over {} dimensions", kMaxDimensions);
    const auto [end, error] =
        std::from_chars(rest_.data(), rest_.data() + rest_.size(), shape.emplace_back());
    if (error != std::errc{}) fail({}, "its header is damaged: expected a size");
    rest_.remove_prefix(static_cast<size_t>(end - rest_.data()));
    take("L");
  }
  return shape;
}

ElementType HeaderParser::parseScalarType() {
  const std::string_view text = parseString();
  const bool hasOrder = text.size() > 2 && text.find_first_of("<>|=") == 0;
  const size_t kind = hasOrder ? kKindLetters.find(text[1]) : std::string_view::npos;
  const auto size = parseNumber<uint64_t>(text.substr(std::min<size_t>(text.size(), 2)));
  if (kind != std::string_view::npos && size) {
    ElementType type{.size = *size};
    type.kind = static_cast<Kind>(kind);
    isBigEndian |= text[0] == '>';
    if (findElementType(nameOf(type))) return type;
    type.fields = fmt::format("'|V{}'", type.size);
    if (type.kind == Kind::Record && type.size <= kMaxArrayBytes) return type;
  }
  fail({}, "its elements have the type '{}', which no kernel takes", reflect::printable(text));
}

// Such as ('position', '<f4', (3,)). Returns the size.
uint64_t HeaderParser::parseField(unsigned depth) {
  expect("(");
  parseString();
  expect(",");
  const ElementType type = parseType(depth + 1);
  std::vector<uint64_t> shape;
  if (hasItem(")", false)) {
    shape = parseShape();
    expect(")");
  }
  return byteCount(type, shape);
}

ElementType HeaderParser::parseType(unsigned depth) {
  if (depth > kMaxRecordDepth) fail({}, "its records nest over {} deep", kMaxRecordDepth);
  if (!take("[")) return parseScalarType();
  const char* start = rest_.data() - 1;
  ElementType record{Kind::Record, 0};
  for (bool isFirst = true; hasItem("]", isFirst); isFirst = false) {
    record.size += parseField(depth);
  }
  if (isBigEndian) fail({}, "its records are big-endian; convert them with numpy's astype");
  if (depth == 0) record.fields.assign(start, rest_.begin());
  return record;
}

void HeaderParser::parse(Array& array) {
  bool hasType = false, hasShape = false;
  expect("{");
  for (bool isFirst = true; hasItem("}", isFirst); isFirst = false) {
    const std::string_view key = parseString();
    expect(":");
    if (key == "descr") {
      array.element = parseType(0);
      hasType = true;
    } else if (key == "shape") {
      array.shape = parseShape();
      hasShape = true;
    } else if (key == "fortran_order") {
      isFortranOrder = take("True");
      if (!isFortranOrder) expect("False");
    } else {
      fail({}, "its header has the unknown key '{}'", reflect::printable(key));
    }
  }
  if (!hasType || !hasShape) fail({}, "its header lacks the type or the shape");
  if (array.element.size == 0) fail({}, "its elements have no bytes");
}

std::string latin1ToUtf8(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= 0x80) result += static_cast<char>(0xc0 | byte >> 6);
    result += static_cast<char>(byte >= 0x80 ? byte & 0xbf : byte);
  }
  return result;
}

void swapBytes(Array& array) {
  const uint64_t size = array.element.size / (array.element.kind == Kind::Complex ? 2 : 1);
  for (uint64_t start = 0; start < array.bytes.size(); start += size) {
    std::reverse(array.bytes.data() + start, array.bytes.data() + start + size);
  }
}

void toRowMajor(Array& array) {
  const uint64_t size = array.element.size;
  std::string bytes(array.bytes.size(), '\0');
  for (uint64_t from = 0; from < bytes.size() / size; ++from) {
    uint64_t rest = from, to = 0;
    for (const uint64_t extent : array.shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::copy_n(array.bytes.data() + from * size, size, bytes.data() + to * size);
  }
  array.bytes = std::move(bytes);
}

}  // namespace

Array readNpy(std::string_view file) {
  if (file.starts_with("PK")) fail({}, "it is an archive; save each array with numpy.save");
  if (!file.starts_with(kMagic) || file.size() < kMagic.size() + 6) {
    fail({}, "it is not a .npy file; make one with numpy.save");
  }
  const unsigned version = static_cast<unsigned char>(file[kMagic.size()]);
  if (version < 1 || version > 3) fail({}, "it has the unknown .npy version {}", version);
  file.remove_prefix(kMagic.size() + 2);
  const size_t lengthBytes = version == 1 ? 2 : 4;
  size_t length = 0;
  for (size_t byte = lengthBytes; byte-- != 0;) {
    length = length << 8 | static_cast<unsigned char>(file[byte]);
  }
  file.remove_prefix(lengthBytes);
  if (length > file.size()) fail({}, "it ends inside its header");

  const std::string_view header = file.substr(0, length);
  return readNpy(version < 3 ? latin1ToUtf8(header) : std::string(header), file.substr(length));
}

Array readNpy(std::string_view dictionary, std::string_view data) {
  Array array;
  HeaderParser header(dictionary);
  header.parse(array);
  if (const uint64_t bytes = byteCount(array.element, array.shape); data.size() != bytes) {
    fail({}, "it has {} bytes of data, but {} takes {}", data.size(), describeShape(array), bytes);
  }
  array.bytes = data;
  if (header.isBigEndian && array.element.kind != Kind::Record) swapBytes(array);
  if (header.isFortranOrder) toRowMajor(array);
  return array;
}

std::string npyDictionaryOf(const Array& array) {
  const ElementType& element = array.element;
  std::string header = "{'descr': ";
  header += element.kind == Kind::Record
                ? element.fields
                : fmt::format("'{}{}{}'", element.size == 1 ? '|' : '<',
                              kKindLetters[static_cast<size_t>(element.kind)], element.size);
  header += ", 'fortran_order': False, 'shape': (";
  for (const uint64_t size : array.shape) header += std::to_string(size) + ',';
  return header + "), }";
}

std::string writeNpy(const Array& array) {
  std::string header = npyDictionaryOf(array);
  // Version 1 is the one that all readers know, but its header is short and not UTF-8.
  const bool isPlain =
      header.size() < 0xff00 && std::all_of(
                                    header.begin(), header.end(),
                                    [](char c) { return static_cast<unsigned char>(c) < 0x80; });
  const size_t lengthBytes = isPlain ? 2 : 4;
  const size_t prefix = kMagic.size() + 2 + lengthBytes;
  header.resize(alignUp(prefix + header.size() + 1, 64) - prefix, ' ');
  header.back() = '\n';

  std::string file(kMagic);
  file += {isPlain ? '\1' : '\3', '\0'};
  for (size_t byte = 0; byte < lengthBytes; ++byte) {
    file += static_cast<char>(header.size() >> 8 * byte);
  }
  return file + header + array.bytes;
}

}  // namespace spirula::run
