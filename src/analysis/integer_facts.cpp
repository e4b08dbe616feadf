#include "analysis/integer_facts.h"

#include <algorithm>
#include <bit>

#include "analysis/effects.h"
#include "ir/constants.h"
#include "ir/types.h"
#include "ir/views.h"

namespace spirula {
namespace {

using Facts = IntegerFacts;
// Holds any sum or product of two bounds.
__extension__ using Exact = __int128;

int64_t mostOf(uint32_t width) { return static_cast<int64_t>(lowBits(width - 1)); }
int64_t leastOf(uint32_t width) { return -mostOf(width) - 1; }
uint64_t upTo(uint64_t highest) { return lowBits(std::bit_width(highest)); }
uint64_t multiplesOfPowerOfTwo(int exponent) { return ~lowBits(static_cast<unsigned>(exponent)); }

// Lets the range and the bits narrow each other.
Facts withBits(Facts facts, uint64_t bits, uint32_t width) {
  facts.possibleBits &= bits;
  if (facts.possibleBits >> (width - 1) == 0) {
    facts.high = std::clamp<int64_t>(facts.high, 0, static_cast<int64_t>(facts.possibleBits));
    facts.low = std::clamp<int64_t>(facts.low, 0, facts.high);
  }
  return facts;
}

Facts ofBits(uint64_t bits, uint32_t width) { return withBits(Facts::unknown(width), bits, width); }

Facts ofExact(Exact low, Exact high, uint32_t width, Overflow overflow) {
  const Exact least = leastOf(width), most = mostOf(width);
  if (overflow == Overflow::Wraps && (low < least || high > most)) return Facts::unknown(width);
  return Facts::between(static_cast<int64_t>(std::clamp(low, least, most)),
                        static_cast<int64_t>(std::clamp(high, least, most)), width);
}

Facts product(const Facts& a, Exact low, Exact high, uint32_t width, Overflow overflow) {
  const auto [least, most] = std::minmax({a.low * low, a.low * high, a.high * low, a.high * high});
  return ofExact(least, most, width, overflow);
}

Facts shifted(IntegerOp op, uint32_t width, const Facts& a, const Facts& by, Overflow overflow) {
  if (!by.isWithin(0, width - 1)) return Facts::unknown(width);
  const bool isFixed = by.low == by.high;
  if (op == IntegerOp::ShiftLeft) {
    const uint64_t bits =
        isFixed ? a.possibleBits : multiplesOfPowerOfTwo(std::countr_zero(a.possibleBits));
    return withBits(product(a, Exact{1} << by.low, Exact{1} << by.high, width, overflow),
                    bits << by.low, width);
  }
  const uint64_t bits = isFixed ? a.possibleBits >> by.low : upTo(a.possibleBits >> by.low);
  if (op == IntegerOp::ShiftRightUnsigned && a.low < 0) return ofBits(bits, width);
  const Facts range = Facts::between(std::min(a.low >> by.low, a.low >> by.high),
                                     std::max(a.high >> by.low, a.high >> by.high), width);
  return a.low < 0 ? range : withBits(range, bits, width);
}

// A divisor is not zero.
Facts quotient(uint32_t width, const Facts& a, const Facts& b, Overflow overflow) {
  if (b.low < 0) {
    const Exact size = std::max<Exact>(-Exact{a.low}, a.high);
    return ofExact(-size, size, width, overflow);
  }
  const int64_t least = std::max<int64_t>(b.low, 1), most = std::max<int64_t>(b.high, 1);
  return Facts::between(std::min(a.low / least, a.low / most),
                        std::max(a.high / least, a.high / most), width);
}

// It has the sign of `a`, and is smaller than the divisor.
Facts remainder(uint32_t width, const Facts& a, const Facts& b) {
  const auto limit = static_cast<int64_t>(std::max<Exact>({-Exact{b.low}, b.high, 1}) - 1);
  return Facts::between(std::clamp<int64_t>(a.low, -limit, 0),
                        std::clamp<int64_t>(a.high, 0, limit), width);
}

// For a result that, taken as unsigned, exceeds neither operand.
Facts atMostBoth(uint32_t width, const Facts& a, const Facts& b) {
  if (a.low < 0 && b.low < 0) return Facts::unknown(width);
  const auto limit = [](const Facts& each) { return each.low < 0 ? INT64_MAX : each.high; };
  return Facts::between(0, std::min(limit(a), limit(b)), width);
}

// Where both operands repeat their sign in their upper bits, so does the result of logic on them.
Facts ofLogic(uint32_t width, const Facts& a, const Facts& b) {
  const auto most = static_cast<int64_t>(upTo(std::max({a.high, b.high, ~a.low, ~b.low})));
  return Facts::between(~most, most, width);
}

Facts resized(Op op, const Facts& source, uint32_t from, uint32_t to) {
  if (to > from && op == Op::UConvert && source.low < 0) return ofBits(source.possibleBits, to);
  const bool keepsValue = source.isWithin(leastOf(to), mostOf(to));
  const Facts range = keepsValue ? Facts::between(source.low, source.high, to) : Facts::unknown(to);
  return withBits(range, static_cast<uint64_t>(signExtend(source.possibleBits, from)), to);
}

template <typename Function>
IntegerOp extremeAmong(Function function, Function uMin, Function sMin, Function uMax,
                       Function sMax) {
  return function == uMin   ? IntegerOp::MinUnsigned
         : function == sMin ? IntegerOp::MinSigned
         : function == uMax ? IntegerOp::MaxUnsigned
         : function == sMax ? IntegerOp::MaxSigned
                            : IntegerOp::Other;
}

IntegerOperation decodeExtended(const Module& m, const view::ExtInst& call) {
  if (call.arguments.size() != 2 || !m.isMathImport(call.set)) return {};
  const IntegerOp op =
      call.set == m.glslImport()
          ? extremeAmong(call.glslOp(), GlslOp::UMin, GlslOp::SMin, GlslOp::UMax, GlslOp::SMax)
          : extremeAmong(call.clOp(), ClOp::u_min, ClOp::s_min, ClOp::u_max, ClOp::s_max);
  return {op, call.argument(0), call.argument(1)};
}

class Search {
 public:
  Search(const Module& m, int steps, Overflow overflow)
      : m_(m), steps_(steps), overflow_(overflow) {}

  Facts of(Id value) {
    const Inst& inst = m_[value];
    const uint32_t width = bitWidth(m_, inst.type);
    if (width == 0 || width > 64) return {};
    if (inst.op == Op::Constant) return Facts::exactly(constantBits(m_, value).value_or(0), width);
    if (inst.op == Op::ConstantNull) return Facts::exactly(0, width);
    if (inst.op == Op::ConstantComposite) return ofParts(inst, width);
    if (--steps_ < 0 || (inst.annotations && hasBindingDecoration(m_, inst))) {
      return Facts::unknown(width);
    }
    if (inst.op == Op::CompositeConstruct) return ofParts(inst, width);
    if (inst.op == Op::UConvert || inst.op == Op::SConvert) {
      const Id source = view::Unary{inst}.value;
      const uint32_t from = bitWidth(m_, m_.typeOf(source));
      return from > 64 ? Facts::unknown(width) : resized(inst.op, of(source), from, width);
    }
    if (inst.op == Op::BitFieldUExtract) {
      const uint64_t count = constantBits(m_, inst.operands().back().id()).value_or(width);
      return ofBits(lowBits(static_cast<unsigned>(std::min<uint64_t>(count, width))), width);
    }
    const auto [op, left, right] = decodeIntegerOperation(m_, inst);
    if (op == IntegerOp::Other) return Facts::unknown(width);
    const Facts first = of(left);
    if (first == Facts::unknown(width) && passesOnUnknown(op)) return first;
    return factsOfResult(op, width, first, right == left ? first : of(right), overflow_);
  }

 private:
  // Whether nothing is known of the result if nothing is known of one operand.
  bool passesOnUnknown(IntegerOp op) const {
    using enum IntegerOp;
    return op == Either || op == Or || op == Xor ||
           ((op == Add || op == Subtract) && overflow_ == Overflow::Wraps);
  }

  Facts ofParts(const Inst& inst, uint32_t width) {
    Facts all = of(inst.operands().front().id());
    for (const Operand part : inst.operands().subspan(1)) {
      all = factsOfResult(IntegerOp::Either, width, all, of(part.id()));
    }
    return all;
  }

  const Module& m_;
  int steps_;  // Bounds the depth too.
  Overflow overflow_;
};

}  // namespace

Facts Facts::unknown(uint32_t width) { return {leastOf(width), mostOf(width), lowBits(width)}; }

Facts Facts::exactly(uint64_t bits, uint32_t width) {
  return {signExtend(bits, width), signExtend(bits, width), bits & lowBits(width)};
}

Facts Facts::between(int64_t low, int64_t high, uint32_t width) {
  if (low == high) return exactly(static_cast<uint64_t>(low), width);
  return {low, high, low < 0 ? lowBits(width) : upTo(static_cast<uint64_t>(high))};
}

IntegerOperation decodeIntegerOperation(const Module& m, const Inst& inst) {
  const auto unary = [](IntegerOp op, Id value) { return IntegerOperation{op, value, value}; };
  const auto binary = [&](IntegerOp op) {
    const view::Binary operands{inst};
    return IntegerOperation{op, operands.left, operands.right};
  };
  const auto withPart = [&](Id vector, Id part) {
    return IntegerOperation{IntegerOp::Either, m.opOf(vector) == Op::Undef ? part : vector, part};
  };
  using enum IntegerOp;
  switch (inst.op) {
  case Op::IAdd: return binary(Add);
  case Op::ISub: return binary(Subtract);
  case Op::IMul: return binary(Multiply);
  case Op::BitwiseAnd: return binary(And);
  case Op::BitwiseOr: return binary(Or);
  case Op::BitwiseXor: return binary(Xor);
  case Op::ShiftLeftLogical: return binary(ShiftLeft);
  case Op::ShiftRightLogical: return binary(ShiftRightUnsigned);
  case Op::ShiftRightArithmetic: return binary(ShiftRightSigned);
  case Op::UDiv: return binary(DivideUnsigned);
  case Op::SDiv: return binary(DivideSigned);
  case Op::UMod: return binary(RemainderUnsigned);
  case Op::SRem: return binary(RemainderSigned);
  case Op::SNegate: return unary(Negate, view::Unary{inst}.value);
  case Op::Not: return unary(Not, view::Unary{inst}.value);
  case Op::CopyObject: return unary(Same, view::Unary{inst}.value);
  case Op::ExtInst: return decodeExtended(m, view::ExtInst{inst});
  case Op::Select: return {Either, view::Select{inst}.ifTrue, view::Select{inst}.ifFalse};
  case Op::VectorShuffle: {
    const view::VectorShuffle shuffle{inst};
    return withPart(shuffle.second, shuffle.first);
  }
  case Op::VectorExtractDynamic: return unary(Same, view::VectorExtractDynamic{inst}.vector);
  case Op::VectorInsertDynamic: {
    const view::VectorInsertDynamic insert{inst};
    return withPart(insert.vector, insert.part);
  }
  case Op::CompositeInsert: {
    const view::CompositeInsert insert{inst};
    return withPart(insert.composite, insert.part);
  }
  case Op::CompositeExtract: {
    const Id composite = view::CompositeExtract{inst}.composite;
    return isVector(m, m.typeOf(composite)) ? unary(Same, composite) : IntegerOperation{};
  }
  default: return {};
  }
}

Facts factsOfResult(IntegerOp op, uint32_t width, const Facts& a, const Facts& b,
                    Overflow overflow) {
  const uint64_t eitherBits = a.possibleBits | b.possibleBits;
  const auto sum = [&](Exact low, Exact high) {
    return withBits(ofExact(low, high, width, overflow),
                    multiplesOfPowerOfTwo(std::countr_zero(eitherBits)), width);
  };
  const auto oneOfThem = [&](int64_t low, int64_t high) {
    return withBits(Facts::between(low, high, width), eitherBits, width);
  };
  using enum IntegerOp;
  switch (op) {
  case Same: return a;
  case Either:
  case MaxUnsigned: return {std::min(a.low, b.low), std::max(a.high, b.high), eitherBits};
  case Negate: return sum(-Exact{a.high}, -Exact{a.low});
  case Not: return Facts::between(~a.high, ~a.low, width);
  case Add: return sum(Exact{a.low} + b.low, Exact{a.high} + b.high);
  case Subtract: return sum(Exact{a.low} - b.high, Exact{a.high} - b.low);
  case Multiply: {
    const int zeros = std::countr_zero(a.possibleBits) + std::countr_zero(b.possibleBits);
    return withBits(product(a, b.low, b.high, width, overflow), multiplesOfPowerOfTwo(zeros),
                    width);
  }
  case And: {
    const Facts range = a.low < 0 && b.low < 0 ? ofLogic(width, a, b) : atMostBoth(width, a, b);
    return withBits(range, a.possibleBits & b.possibleBits, width);
  }
  case Or:
  case Xor: return withBits(ofLogic(width, a, b), eitherBits, width);
  case ShiftLeft:
  case ShiftRightUnsigned:
  case ShiftRightSigned: return shifted(op, width, a, b, overflow);
  case DivideUnsigned:
    if (a.low < 0) return ofBits(upTo(a.possibleBits / std::max<int64_t>(b.low, 1)), width);
    return b.low < 0 ? Facts::between(0, a.high, width) : quotient(width, a, b, overflow);
  case DivideSigned: return quotient(width, a, b, overflow);
  case RemainderUnsigned:
    if (b.low < 0) return atMostBoth(width, a, b);
    return atMostBoth(width, a, Facts::between(0, std::max<int64_t>(b.high - 1, 0), width));
  case RemainderSigned: return remainder(width, a, b);
  case MinUnsigned:
    if (a.low < 0 && b.low < 0) return factsOfResult(Either, width, a, b);
    return withBits(atMostBoth(width, a, b), eitherBits, width);
  case MinSigned: return oneOfThem(std::min(a.low, b.low), std::min(a.high, b.high));
  case MaxSigned: return oneOfThem(std::max(a.low, b.low), std::max(a.high, b.high));
  case Other: break;
  }
  return Facts::unknown(width);
}

Facts factsGiven(Op comparison, const Facts& a, const Facts& b) {
  Exact low = a.low, high = a.high;
  const bool isSigned = isSignedComparison(comparison);
  const Op op = unsignedComparison(comparison);
  const int gap = op == Op::ULessThan || op == Op::UGreaterThan ? 1 : 0;
  if (op == Op::IEqual) {
    low = std::max(a.low, b.low);
    high = std::min(a.high, b.high);
  } else if (op == Op::INotEqual) {
    if (b.low == b.high && a.low == b.low) ++low;
    if (b.low == b.high && a.high == b.low) --high;
  } else if (op == Op::ULessThan || op == Op::ULessThanEqual) {
    if (!isSigned && b.low < 0) return a;
    if (!isSigned) low = std::max<Exact>(low, 0);
    high = std::min(high, Exact{b.high} - gap);
  } else if (isSigned || (a.low >= 0 && b.low >= 0)) {
    low = std::max(low, Exact{b.low} + gap);
  }
  // If the comparison cannot hold, anything is true where it does.
  if (low > high) return Facts::between(a.low, a.low);
  return withBits(ofExact(low, high, 64, Overflow::Wraps), a.possibleBits, 64);
}

Facts integerFactsOf(const Module& m, Id value, int steps, Overflow overflow) {
  return Search(m, steps, overflow).of(value);
}

Op mirroredComparison(Op op) {
  switch (op) {
  case Op::ULessThan: return Op::UGreaterThan;
  case Op::UGreaterThan: return Op::ULessThan;
  case Op::ULessThanEqual: return Op::UGreaterThanEqual;
  case Op::UGreaterThanEqual: return Op::ULessThanEqual;
  case Op::SLessThan: return Op::SGreaterThan;
  case Op::SGreaterThan: return Op::SLessThan;
  case Op::SLessThanEqual: return Op::SGreaterThanEqual;
  case Op::SGreaterThanEqual: return Op::SLessThanEqual;
  default: return op;
  }
}

Op negatedComparison(Op op) {
  switch (op) {
  case Op::IEqual: return Op::INotEqual;
  case Op::INotEqual: return Op::IEqual;
  case Op::ULessThan: return Op::UGreaterThanEqual;
  case Op::UGreaterThan: return Op::ULessThanEqual;
  case Op::ULessThanEqual: return Op::UGreaterThan;
  case Op::UGreaterThanEqual: return Op::ULessThan;
  case Op::SLessThan: return Op::SGreaterThanEqual;
  case Op::SGreaterThan: return Op::SLessThanEqual;
  case Op::SLessThanEqual: return Op::SGreaterThan;
  case Op::SGreaterThanEqual: return Op::SLessThan;
  default: return Op::Nop;
  }
}

}  // namespace spirula
