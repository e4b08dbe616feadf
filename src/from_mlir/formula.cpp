#include "from_mlir/formula.h"

namespace spirula::from_mlir {

Term Formulas::add(const Node& node) {
  nodes_.push_back(node);
  return {this, static_cast<uint32_t>(nodes_.size() - 1)};
}

Term Formulas::apply(Op op, std::initializer_list<Term> operands, ClOp function) {
  Node node{.op = op, .function = function};
  for (const Term operand : operands) node.operands[node.operandCount++] = operand.index;
  return add(node);
}

Id Formulas::emit(Term term) {
  Node& node = nodes_[term.index];
  if (node.id) return node.id;
  if (node.op == Op::Constant) return floatConstant(builder_.m, type_, node.number);
  std::array<Operand, 3> emitted;
  for (uint32_t i = 0; i < node.operandCount; ++i) emitted[i] = emit({this, node.operands[i]});
  const auto operands = std::span(emitted).first(node.operandCount);
  switch (node.op) {
  case Op::ExtInst: return node.id = builder_.extInst(node.function, type_, operands);
  case Op::FNegate:
  case Op::FAdd:
  case Op::FSub:
  case Op::FMul:
  case Op::FDiv:
  case Op::Select: return node.id = builder_.emit(node.op, type_, operands);
  default: return node.id = builder_.emit(node.op, boolType(builder_.m), operands);
  }
}

Term combineTerms(Op op, Argument left, Argument right, ClOp function) {
  Formulas* owner = left.term.owner ? left.term.owner : right.term.owner;
  return owner->apply(op, {left.in(owner), right.in(owner)}, function);
}

Term choose(Term condition, Argument ifTrue, Argument ifFalse) {
  Formulas* owner = condition.owner;
  return owner->apply(Op::Select, {condition, ifTrue.in(owner), ifFalse.in(owner)});
}

}  // namespace spirula::from_mlir
