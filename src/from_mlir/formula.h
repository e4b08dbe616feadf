// Floating-point formulas in ordinary notation. Building one emits nothing; `emit` then goes
// through it left to right, so the output does not depend on the order in which C++ evaluates
// operands.
#pragma once

#include <array>
#include <vector>

#include "ir/builder.h"

namespace spirula::from_mlir {

class Formulas;

// A float or a bool.
struct Term {
  Formulas* owner;
  uint32_t index;
};

class Formulas {
 public:
  // All floats have the scalar type `type`.
  Formulas(Builder& builder, Id type) : builder_(builder), type_(type) {}

  Term value(Id id) { return add({.id = id}); }
  Term number(double value) { return add({.op = Op::Constant, .number = value}); }
  Term apply(Op op, std::initializer_list<Term> operands, ClOp function = {});
  Id emit(Term term);

  bool isDouble() const { return bitWidth(builder_.m, type_) == 64; }

 private:
  struct Node {
    Id id{};  // Once it is emitted.
    Op op = Op::Nop;
    ClOp function{};
    double number = 0;
    uint32_t operandCount = 0;
    std::array<uint32_t, 3> operands{};
  };

  Term add(const Node& node);

  Builder& builder_;
  Id type_;
  std::vector<Node> nodes_;
};

// A term, or a number beside one.
struct Argument {
  Argument(Term given) : term(given) {}
  Argument(double given) : number(given) {}
  Term in(Formulas* owner) const { return term.owner ? term : owner->number(number); }

  Term term{};
  double number = 0;
};

Term combineTerms(Op op, Argument left, Argument right, ClOp function = {});
Term choose(Term condition, Argument ifTrue, Argument ifFalse);
inline Term call(ClOp function, Term x) { return x.owner->apply(Op::ExtInst, {x}, function); }
inline Term call(ClOp function, Argument x, Argument y) {
  return combineTerms(Op::ExtInst, x, y, function);
}

inline Term operator-(Term x) { return x.owner->apply(Op::FNegate, {x}); }
inline Term operator+(Argument x, Argument y) { return combineTerms(Op::FAdd, x, y); }
inline Term operator-(Argument x, Argument y) { return combineTerms(Op::FSub, x, y); }
inline Term operator*(Argument x, Argument y) { return combineTerms(Op::FMul, x, y); }
inline Term operator/(Argument x, Argument y) { return combineTerms(Op::FDiv, x, y); }
inline Term operator<(Argument x, Argument y) { return combineTerms(Op::FOrdLessThan, x, y); }
inline Term operator>(Argument x, Argument y) { return combineTerms(Op::FOrdGreaterThan, x, y); }
inline Term operator&(Term x, Term y) { return combineTerms(Op::LogicalAnd, x, y); }
inline Term operator|(Term x, Term y) { return combineTerms(Op::LogicalOr, x, y); }
inline Term equal(Argument x, Argument y) { return combineTerms(Op::FOrdEqual, x, y); }
inline Term isInfinite(Term x) { return x.owner->apply(Op::IsInf, {x}); }

}  // namespace spirula::from_mlir
