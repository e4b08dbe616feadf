// A read-only view of MLIR's IR. Each class is one pointer, and null means "absent".
// It keeps MLIR's headers, which are slow to compile, out of the lowering.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/diagnostics.h"

namespace spirula::from_mlir {

// A size, stride, offset or position that an operand gives at run time.
inline constexpr int64_t kDynamic = std::numeric_limits<int64_t>::min();

class Handle {
 public:
  Handle() = default;
  explicit Handle(const void* raw) : raw_(raw) {}

  explicit operator bool() const { return raw_ != nullptr; }
  const void* raw() const { return raw_; }
  bool operator==(const Handle&) const = default;

 protected:
  const void* raw_ = nullptr;
};

class Type;

class AffineExpr : public Handle {
 public:
  using Handle::Handle;
  enum class Kind : uint8_t { Add, Mul, Mod, FloorDiv, CeilDiv, Constant, Dimension, Symbol };

  Kind kind() const;
  AffineExpr left() const;
  AffineExpr right() const;
  int64_t number() const;  // A constant's value, or the position of a dimension or symbol.
};

// An affine map, or the constraints of an integer set.
struct AffineMap {
  size_t dimensionCount = 0;
  size_t inputCount = 0;  // With the symbols.
  std::vector<AffineExpr> results;
  std::vector<bool> isEquality;  // For a set: `== 0` rather than `>= 0`.
};

class Attr : public Handle {
 public:
  using Handle::Handle;

  bool isInteger() const;
  bool isDense() const;
  // An integer, a bool, or the number of a dialect's enumerant.
  int64_t integer() const;
  // A string, a symbol's name, or the text of a `#spirv` attribute. Empty for any other.
  std::string_view string() const;
  Type type() const;                      // Of a type attribute.
  std::vector<Attr> elements() const;     // Of an array attribute; else none.
  std::vector<int64_t> integers() const;  // Of any kind of array of integers; else none.
  Attr member(std::string_view name) const;
  AffineMap map() const;
  // Those of an integer or a float of at most 64 bits, zero-extended.
  std::optional<uint64_t> bits() const;
  // The bits of each scalar of a number, a complex number or a set of elements, in `wordsEach`
  // words with the lowest first. A splat gives one element, and any other attribute none.
  std::vector<uint32_t> scalarWords(size_t wordsEach) const;
  std::string text() const;
};

enum class TypeKind : uint8_t {
  Integer,
  Index,
  Float,
  Complex,
  Vector,
  MemRef,
  Tensor,
  Matrix,
  Function,
  Spirv,
  Other,
};

struct TypeFacts;

class Type : public Handle {
 public:
  using Handle::Handle;

  TypeFacts facts() const;
  std::string text() const;
};

struct TypeFacts {
  TypeKind kind = TypeKind::Other;
  uint32_t width = 0;
  bool isSigned = false, isUnsigned = false;
  std::string name;  // A float's name, a matrix's role, or the text of a `!spirv` type.
  Type element;
  std::vector<int64_t> shape;
  bool isRanked = true;
  bool isScalable = false;

  // Of a memref or a tensor.
  bool isIdentity = true;
  std::vector<int64_t> strides;
  int64_t offset = 0;
  Attr memorySpace;
  // A layout that has no strides. The members above then describe the indices, as if row-major.
  AffineMap layout;
  bool isMapped() const { return !layout.results.empty(); }

  std::vector<Type> inputs, results;  // Of a function.
};

// The file that MLIR's own locations name for the text that it parses.
inline constexpr std::string_view kParsedText = "<parsed text>";

// A byte of the text that was parsed, or else a line and a column.
struct Origin {
  Loc inText;
  std::string_view file{};
  uint32_t line = 0;
  uint32_t column = 0;
};

class Value : public Handle {
 public:
  using Handle::Handle;

  Type type() const;
  std::optional<Origin> origin() const;
  bool hasOneUse() const;
};

class Operation;

class SourceBlock : public Handle {
 public:
  using Handle::Handle;

  SourceBlock next() const;
  size_t argumentCount() const;
  Value argument(size_t index) const;
  Operation first() const;
  Operation last() const;
};

class Operation : public Handle {
 public:
  using Handle::Handle;

  std::string_view name() const;
  Handle kind() const;  // The same for all ops of one name.
  std::optional<Origin> origin() const;
  Operation next() const;
  Operation parent() const;

  size_t operandCount() const;
  Value operand(size_t index) const;
  size_t resultCount() const;
  Value result(size_t index = 0) const;
  size_t regionCount() const;
  SourceBlock region(size_t index = 0) const;  // Its entry block.
  size_t successorCount() const;
  SourceBlock successor(size_t index) const;

  Attr attr(std::string_view name) const;
};

}  // namespace spirula::from_mlir
