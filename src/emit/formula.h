// Arithmetic written as C++ expressions, for scalars and vectors alike.
//
// An `Expr` emits nothing until its `id` is asked for, and then only once. So the order of the
// instructions does not depend on the order in which a C++ compiler evaluates operands, and what is
// never used is never emitted. Ask for the `id` of a shared value before branching.
//
// Float operations are strict unless the builder has flags: each rounds, in the order written.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <vector>

#include "ir/builder.h"

namespace spirula {

class Formula;

// A value with a signedness, which picks the division, right shift, comparison and conversion as it
// does in C. A C++ number takes the type of the other operand, and a scalar its number of lanes.
class Expr {
 public:
  Expr() = default;
  template <std::integral Integer>
  Expr(Integer value)
      : literal_(static_cast<uint64_t>(value)),
        sign_(std::signed_integral<Integer> ? Sign::Signed : Sign::Unsigned) {}
  Expr(double value) : literal_(std::bit_cast<uint64_t>(value)), isReal_(true) {}

  bool isNumber() const { return formula_ == nullptr; }
  Id id() const;
  Id type() const;
  Formula& formula() const { return *formula_; }
  Module& module() const;
  uint32_t width() const { return bitWidth(module(), type()); }
  uint32_t lanes() const { return laneCount(module(), type()); }
  FloatFormat format() const { return floatFormatOf(module(), type()); }
  bool isFloat() const { return spirula::isFloat(module(), type()); }
  Sign sign() const { return sign_; }

  Expr as(Sign sign) const;
  Expr asSigned() const { return as(Sign::Signed); }
  Expr asUnsigned() const { return as(Sign::Unsigned); }
  // A number or a scalar, as a value of this one's type.
  Expr like(Expr value) const;
  // The integer of this type whose bits from `first` up to `end` are set.
  Expr mask(uint32_t first, uint32_t end) const;
  Expr topBit() const { return mask(width() - 1, width()); }

  // These keep the number of lanes, and take only the scalar of `type`.
  Expr to(Id type) const;
  Expr toInt(uint32_t width) const { return to(intType(module(), width)); }
  Expr toFloat(uint32_t width) const { return to(floatType(module(), width)); }
  Expr reinterpret(Id type) const;
  Expr bits() const { return isFloat() ? reinterpret(intType(module(), width())) : *this; }

  // A scalar is its own lane.
  Expr lane(uint32_t index) const;

  friend Expr operator+(Expr left, Expr right);
  friend Expr operator-(Expr left, Expr right);
  friend Expr operator*(Expr left, Expr right);
  friend Expr operator/(Expr left, Expr right);
  friend Expr operator&(Expr left, Expr right);
  friend Expr operator|(Expr left, Expr right);
  friend Expr operator^(Expr left, Expr right);
  // The amount may have any integer type.
  friend Expr operator<<(Expr value, Expr amount);
  friend Expr operator>>(Expr value, Expr amount);
  // Of the comparisons, only `!=` holds for a NaN.
  friend Expr operator==(Expr left, Expr right);
  friend Expr operator!=(Expr left, Expr right);
  friend Expr operator<(Expr left, Expr right);
  friend Expr operator<=(Expr left, Expr right);
  friend Expr operator>(Expr left, Expr right);
  friend Expr operator>=(Expr left, Expr right);
  friend Expr operator&&(Expr left, Expr right) { return left & right; }
  friend Expr operator||(Expr left, Expr right) { return left | right; }
  Expr operator-() const;
  Expr operator~() const;
  Expr operator!() const { return ~*this; }

 private:
  friend class Formula;
  friend Expr select(Expr condition, Expr ifTrue, Expr ifFalse);

  Formula* formula_ = nullptr;  // Null for a C++ number.
  uint64_t literal_ = 0;
  uint32_t node_ = 0;
  Sign sign_ = Sign::Unsigned;
  bool isReal_ = false;
};

// Holds expressions, and emits them where its builder stands.
class Formula {
 public:
  explicit Formula(Builder& builder) : b(builder) {}

  Builder& b;

  Expr operator()(Id value, Sign sign = Sign::Unsigned);
  // A C++ number or a scalar, as a value of `type`.
  Expr of(Id type, Expr value);
  // These take up to three operands. A C++ number gets the type of the result.
  Expr apply(Op op, Id type, ListRef<Expr> operands);
  Expr apply(ClOp op, Id type, ListRef<Expr> operands);
  Expr apply(GlslOp op, Id type, ListRef<Expr> operands);
  // A value of `type` from one scalar for each lane. It is emitted at once.
  Expr fromLanes(Id type, FunctionRef<Expr(uint32_t lane)> lane);

  // Whether it is an integer or a bool that is known to be zero.
  bool isZero(Expr value) const;
  // Ends the life of all expressions.
  void clear() { nodes_.clear(); }

  // For the operators: each is the operation for floats, unsigned and signed integers.
  struct Choice {
    Op real, natural, integer;
  };
  static Expr arithmetic(Choice ops, Expr left, Expr right);
  static Expr comparison(Choice ops, Expr left, Expr right);

 private:
  friend class Expr;
  friend Expr select(Expr condition, Expr ifTrue, Expr ifFalse);

  enum class Kind : uint8_t {
    Value,
    Literal,
    Plain,
    Unary,
    Binary,
    Compare,
    Select,
    Convert,
    Splat,
    Lane,
    OpenCl,
    Glsl,
  };
  struct Node {
    Kind kind = Kind::Value;
    uint8_t arity = 0;
    uint32_t detail = 0;  // An opcode, a lane or a signedness.
    Id type;
    Id value;  // Once it is emitted.
    std::array<uint32_t, 3> operands{};
    Expr literal;
  };

  Expr add(Kind kind, Operand detail, Id type, ListRef<Expr> operands);
  static Expr unify(Expr& left, Expr& right);
  Id emit(uint32_t index);
  Id emit(const Node& node, Operands operands);
  Id emitLiteral(Id type, Expr literal);
  Id emitConversion(Id value, Id type, Sign sign);

  std::vector<Node> nodes_;
};

Expr select(Expr condition, Expr ifTrue, Expr ifFalse);
// An OpenCL.std instruction whose result has the type of its first operand.
Expr builtin(ClOp op, ListRef<Expr> operands);
Expr glsl(GlslOp op, ListRef<Expr> operands);
// An instruction that asks something of each lane, such as OpIsNan.
Expr test(Op op, Expr value);

inline Expr isNan(Expr x) { return test(Op::IsNan, x); }
inline Expr isInf(Expr x) { return test(Op::IsInf, x); }
// For integers and floats: whether the top bit is set.
inline Expr hasSignBit(Expr x) { return x.bits().asSigned() < 0; }
// These go by the signedness, and give `right` if either is a NaN.
inline Expr lesser(Expr left, Expr right) { return select(left < right, left, right); }
inline Expr greater(Expr left, Expr right) { return select(left > right, left, right); }

}  // namespace spirula
