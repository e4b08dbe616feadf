// Values, and the operands of records that may name them.
#pragma once

#include <cassert>
#include <cstdint>

#include "to_llvm/bitcode/types.h"

namespace spirula::to_llvm::bc {

// A literal, or a value. Bitcode numbers the globals, then the constants, and then a function's own
// values, so a value's number is known only when the module is complete.
class Field {
 public:
  enum class Kind : uint8_t { Literal, Global, Constant, Local };
  static constexpr uint32_t kLimit = 1U << 30;

  Field(uint32_t literal = 0) : Field(Kind::Literal, literal) {}
  Field(const Type* type) : Field(type->index) {}
  Field(Kind kind, uint32_t index) : bits_(index << 2 | static_cast<uint32_t>(kind)) {
    assert(index < kLimit);
  }

  Kind kind() const { return static_cast<Kind>(bits_ & 3); }
  uint32_t index() const { return bits_ >> 2; }
  uint32_t bits() const { return bits_; }
  bool operator==(const Field&) const = default;

 private:
  uint32_t bits_;
};

// How records hold a signed number: the sign goes to the lowest bit.
inline uint64_t rotateSign(int64_t value) {
  const auto bits = static_cast<uint64_t>(value);
  return value >= 0 ? bits << 1 : (0 - bits) << 1 | 1;
}

struct Value {
  const Type* type = nullptr;  // Null for "no value".
  Field field{};

  explicit operator bool() const { return type != nullptr; }
  operator Field() const { return field; }
  bool isLocal() const { return field.kind() == Field::Kind::Local; }
};

}  // namespace spirula::to_llvm::bc
