#include "emit/formula.h"

#include <algorithm>

namespace spirula {

Id Expr::id() const { return formula_->emit(node_); }
Id Expr::type() const { return formula_->nodes_[node_].type; }
Module& Expr::module() const { return formula_->b.m; }

Expr Expr::as(Sign sign) const {
  Expr result = *this;
  result.sign_ = sign;
  return result;
}

Expr Expr::like(Expr value) const { return formula_->of(type(), value).as(sign_); }

Expr Expr::mask(uint32_t first, uint32_t end) const {
  if (end <= 64) return like(lowBits(end) & ~lowBits(first));
  std::vector<uint32_t> words(ceilDiv(width(), 32));
  for (uint32_t bit = first; bit < end; ++bit) words[bit / 32] |= 1U << bit % 32;
  return (*formula_)(wideConstant(module(), type(), words), sign_);
}

Expr Expr::to(Id type) const {
  Module& m = module();
  const Id result = withScalar(m, this->type(), scalarOf(m, type));
  if (result == this->type()) return *this;
  if (formula_->isZero(*this)) return formula_->of(result, 0).as(sign_);
  return formula_->add(Formula::Kind::Convert, sign_, result, {*this}).as(sign_);
}

Expr Expr::reinterpret(Id type) const {
  Module& m = module();
  const Id result = withScalar(m, this->type(), scalarOf(m, type));
  return result == this->type() ? *this : formula_->apply(Op::Bitcast, result, {*this});
}

Expr Expr::lane(uint32_t index) const {
  if (!isVector(module(), type())) return *this;
  return formula_->add(Formula::Kind::Lane, index, scalarOf(module(), type()), {*this}).as(sign_);
}

Expr Expr::operator-() const {
  const Op op = isFloat() ? Op::FNegate : Op::SNegate;
  return formula_->add(Formula::Kind::Unary, op, type(), {*this}).as(sign_);
}

Expr Expr::operator~() const {
  return formula_->add(Formula::Kind::Unary, Op::Not, type(), {*this}).as(sign_);
}

namespace {

Expr bitwise(Op op, Expr left, Expr right) {
  return Formula::arithmetic({op, op, op}, left, right);
}

}  // namespace

Expr operator+(Expr left, Expr right) {
  return Formula::arithmetic({Op::FAdd, Op::IAdd, Op::IAdd}, left, right);
}
Expr operator-(Expr left, Expr right) {
  return Formula::arithmetic({Op::FSub, Op::ISub, Op::ISub}, left, right);
}
Expr operator*(Expr left, Expr right) {
  return Formula::arithmetic({Op::FMul, Op::IMul, Op::IMul}, left, right);
}
Expr operator/(Expr left, Expr right) {
  return Formula::arithmetic({Op::FDiv, Op::UDiv, Op::SDiv}, left, right);
}
Expr operator&(Expr left, Expr right) { return bitwise(Op::BitwiseAnd, left, right); }
Expr operator|(Expr left, Expr right) { return bitwise(Op::BitwiseOr, left, right); }
Expr operator^(Expr left, Expr right) { return bitwise(Op::BitwiseXor, left, right); }

Expr operator<<(Expr value, Expr amount) {
  if (value.formula_ && amount.formula_) amount = amount.asUnsigned().to(value.type());
  return bitwise(Op::ShiftLeftLogical, value, amount);
}
Expr operator>>(Expr value, Expr amount) {
  if (value.formula_ && amount.formula_) amount = amount.asUnsigned().to(value.type());
  return Formula::arithmetic({Op::Nop, Op::ShiftRightLogical, Op::ShiftRightArithmetic}, value,
                             amount);
}

Expr operator==(Expr left, Expr right) {
  return Formula::comparison({Op::FOrdEqual, Op::IEqual, Op::IEqual}, left, right);
}
Expr operator!=(Expr left, Expr right) {
  return Formula::comparison({Op::FUnordNotEqual, Op::INotEqual, Op::INotEqual}, left, right);
}
Expr operator<(Expr left, Expr right) {
  return Formula::comparison({Op::FOrdLessThan, Op::ULessThan, Op::SLessThan}, left, right);
}
Expr operator<=(Expr left, Expr right) {
  return Formula::comparison({Op::FOrdLessThanEqual, Op::ULessThanEqual, Op::SLessThanEqual}, left,
                             right);
}
Expr operator>(Expr left, Expr right) {
  return Formula::comparison({Op::FOrdGreaterThan, Op::UGreaterThan, Op::SGreaterThan}, left,
                             right);
}
Expr operator>=(Expr left, Expr right) {
  return Formula::comparison(
      {Op::FOrdGreaterThanEqual, Op::UGreaterThanEqual, Op::SGreaterThanEqual}, left, right);
}

Expr select(Expr condition, Expr ifTrue, Expr ifFalse) {
  const Expr model = Formula::unify(ifTrue, ifFalse);
  Formula& f = model.formula();
  if (f.isZero(condition)) return ifFalse.as(model.sign_);
  return f.add(Formula::Kind::Select, {}, model.type(), {condition, ifTrue, ifFalse})
      .as(model.sign_);
}

Expr builtin(ClOp op, ListRef<Expr> operands) {
  return operands[0].formula().apply(op, operands[0].type(), operands).as(operands[0].sign());
}

Expr glsl(GlslOp op, ListRef<Expr> operands) {
  return operands[0].formula().apply(op, operands[0].type(), operands).as(operands[0].sign());
}

Expr test(Op op, Expr value) {
  Module& m = value.module();
  return value.formula().apply(op, withScalar(m, value.type(), boolType(m)), {value});
}

Expr Formula::operator()(Id value, Sign sign) {
  const Expr result = add(Kind::Value, {}, b.m.typeOf(value), {});
  nodes_.back().value = value;
  return result.as(sign);
}

Expr Formula::of(Id type, Expr value) {
  if (!value.formula_) {
    const Expr result = add(Kind::Literal, {}, type, {});
    nodes_.back().literal = value;
    return result;
  }
  return value.type() == type ? value : add(Kind::Splat, {}, type, {value}).as(value.sign_);
}

Expr Formula::apply(Op op, Id type, ListRef<Expr> operands) {
  return add(Kind::Plain, op, type, operands);
}
Expr Formula::apply(ClOp op, Id type, ListRef<Expr> operands) {
  return add(Kind::OpenCl, op, type, operands);
}
Expr Formula::apply(GlslOp op, Id type, ListRef<Expr> operands) {
  return add(Kind::Glsl, op, type, operands);
}

Expr Formula::fromLanes(Id type, FunctionRef<Expr(uint32_t)> lane) {
  if (!isVector(b.m, type)) return lane(0);
  std::vector<Id> lanes(laneCount(b.m, type));
  for (uint32_t index = 0; index < lanes.size(); ++index) lanes[index] = lane(index).id();
  return (*this)(b.construct(type, lanes));
}

// Gives both one type, and returns the one whose signedness counts.
Expr Formula::unify(Expr& left, Expr& right) {
  if (!left.formula_) return left = right.like(left);
  if (right.formula_ && isVector(right.module(), right.type())) {
    return left = left.formula_->of(right.type(), left);
  }
  right = left.like(right);
  return left;
}

Expr Formula::arithmetic(Choice ops, Expr left, Expr right) {
  const Expr model = unify(left, right);
  Formula& f = model.formula();
  const Op op = model.isFloat()               ? ops.real
                : model.sign_ == Sign::Signed ? ops.integer
                                              : ops.natural;
  // Extended integers are full of zero limbs, which are worth leaving out even at -O0.
  const bool absorbs = op == Op::IMul || op == Op::BitwiseAnd;
  if (f.isZero(right) && op != Op::UDiv && op != Op::SDiv) return absorbs ? model.like(0) : left;
  if (f.isZero(left) && op != Op::ISub) {
    const bool passes = op == Op::IAdd || op == Op::BitwiseOr || op == Op::BitwiseXor;
    return passes ? right.as(model.sign_) : left;
  }
  return f.add(Kind::Binary, op, model.type(), {left, right}).as(model.sign_);
}

Expr Formula::comparison(Choice ops, Expr left, Expr right) {
  const Expr model = unify(left, right);
  Formula& f = model.formula();
  const Op op = model.isFloat()               ? ops.real
                : model.sign_ == Sign::Signed ? ops.integer
                                              : ops.natural;
  const Id type = withScalar(f.b.m, model.type(), boolType(f.b.m));
  if (op == Op::ULessThan && (left.node_ == right.node_ || f.isZero(right))) return f.of(type, 0);
  return f.add(Kind::Compare, op, type, {left, right});
}

Expr Formula::add(Kind kind, Operand detail, Id type, ListRef<Expr> operands) {
  Node node{.kind = kind, .detail = detail.word, .type = type};
  for (const Expr& operand : operands) {
    node.operands.at(node.arity++) = (operand.formula_ ? operand : of(type, operand)).node_;
  }
  Expr result;
  result.formula_ = this;
  result.node_ = static_cast<uint32_t>(nodes_.size());
  if (nodes_.empty()) nodes_.reserve(16);
  nodes_.push_back(node);
  return result;
}

bool Formula::isZero(Expr value) const {
  const Node& node = nodes_[value.node_];
  if (isFloat(b.m, node.type)) return false;
  if (node.kind == Kind::Literal) return node.literal.literal_ == 0;
  return node.kind == Kind::Value && splatBits(b.m, node.value) == uint64_t{0};
}

Id Formula::emit(uint32_t index) {
  Node& node = nodes_[index];
  if (node.value) return node.value;
  std::array<Operand, 3> operands;
  for (size_t at = 0; at < node.arity; ++at) operands[at] = emit(node.operands[at]);
  node.value = emit(node, std::span<const Operand>(operands.data(), node.arity));
  return node.value;
}

Id Formula::emit(const Node& node, Operands operands) {
  const auto op = static_cast<Op>(node.detail);
  const auto operand = [&](size_t index) { return operands[index].id(); };
  switch (node.kind) {
  case Kind::Value: break;
  case Kind::Literal: return emitLiteral(node.type, node.literal);
  case Kind::Plain: return b.emit(op, node.type, operands);
  case Kind::Unary: return b.unary(op, operand(0));
  case Kind::Binary: return b.binary(op, operand(0), operand(1));
  case Kind::Compare: return b.compare(op, operand(0), operand(1));
  case Kind::Select: return b.select(operand(0), operand(1), operand(2));
  case Kind::Convert: return emitConversion(operand(0), node.type, static_cast<Sign>(node.detail));
  case Kind::Splat: return b.splat(operand(0), node.type);
  case Kind::Lane: return b.extract(operand(0), node.detail);
  case Kind::OpenCl: return b.extInst(static_cast<ClOp>(node.detail), node.type, operands);
  case Kind::Glsl: return b.extInst(static_cast<GlslOp>(node.detail), node.type, operands);
  }
  return node.value;
}

Id Formula::emitLiteral(Id type, Expr literal) {
  if (literal.isReal_) return floatConstant(b.m, type, std::bit_cast<double>(literal.literal_));
  const auto value = static_cast<int64_t>(literal.literal_);
  if (isFloat(b.m, type)) return floatConstant(b.m, type, static_cast<double>(value));
  return literal.sign_ == Sign::Signed ? intConstant(b.m, type, value)
                                       : bitsConstant(b.m, type, literal.literal_);
}

Id Formula::emitConversion(Id value, Id type, Sign sign) {
  if (isFloat(b.m, b.m.typeOf(value))) {
    return isFloat(b.m, type) ? b.floatCast(value, type) : b.floatToInt(value, type, sign);
  }
  return isFloat(b.m, type) ? b.intToFloat(value, type, sign) : b.intCast(value, type, sign);
}

}  // namespace spirula
