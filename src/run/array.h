// Arrays as numpy has them: in C order, and little-endian.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reflect/description.h"

namespace spirula::run {

struct ElementType {
  enum class Kind : uint8_t { Bool, Signed, Unsigned, Float, BFloat, Complex, Record };
  Kind kind = Kind::Unsigned;
  uint64_t size = 1;
  std::string fields{};  // Of a record: numpy's description, as a Python literal in UTF-8.

  bool isInteger() const { return kind == Kind::Signed || kind == Kind::Unsigned; }
};

// Names are "bool", "i8" to "i64", "u8" to "u64", "f16", "bf16", "f32", "f64", "c64" and "c128".
std::optional<ElementType> findElementType(std::string_view name);
std::string nameOf(const ElementType& type);
ElementType elementTypeOf(const reflect::Type& scalar);

struct Array {
  ElementType element;
  std::vector<uint64_t> shape;
  std::string bytes;
};

inline constexpr uint64_t kMaxArrayBytes = uint64_t{1} << 34;

// These refuse with `fail`.
uint64_t byteCount(const ElementType& element, const std::vector<uint64_t>& shape);
// From a shape and a type, such as "4x8xf32".
Array parseZeros(std::string_view text);
// From numbers with commas between them.
Array parseNumbers(std::string_view text, const ElementType& element);

// Such as "4x8xf32".
std::string describeShape(const Array& array);
// A line for each row, with the middle of a large array left out.
std::string formatElements(const Array& array);

}  // namespace spirula::run
