// The complex dialect. A complex number is a vector of its real and imaginary parts.
#include <algorithm>

#include "from_mlir/ops/complex_math.h"
#include "from_mlir/ops/rules.h"
#include "from_mlir/types/lanes.h"

namespace spirula::from_mlir {
namespace {

// Formulas on the operands of one op. Narrow floats are computed in f32, and rounded once.
class Computation {
 public:
  Computation(Lowering& l, Operation op)
      : l_(l),
        op_(op),
        partType_(floatType(l.m, std::max(l.operandType(op).scalar->width, 32U))),
        formula_(l) {}

  Complex split(Id value) {
    value = l_.floatCast(value, vectorType(l_.m, partType_, 2));
    return {formula_(l_.extract(value, 0)), formula_(l_.extract(value, 1))};
  }
  Complex operand(size_t index) { return split(l_.operand(op_, index)); }
  Complex one() { return {formula_.of(partType_, 1), formula_.of(partType_, 0)}; }

  Id join(Complex z) { return fromLanes(l_, {z.re.id(), z.im.id()}); }
  Id result(Id value) { return l_.floatCast(value, l_.valueType(op_)); }
  Id result(Complex z) { return result(join(z)); }
  Id result(Expr x) { return result(x.id()); }

 private:
  Lowering& l_;
  Operation op_;
  Id partType_;
  Formula formula_;
};

template <auto Function>
Id unary(Lowering& l, Operation op) {
  Computation computation(l, op);
  return computation.result(Function(computation.operand(0)));
}

template <Complex (*Function)(Complex, Complex)>
Id binary(Lowering& l, Operation op) {
  Computation computation(l, op);
  const Complex left = computation.operand(0);
  return computation.result(Function(left, computation.operand(1)));
}

Id create(Lowering& l, Operation op) { return fromLanes(l, l.operands(op)); }

template <uint32_t Part>
Id part(Lowering& l, Operation op) {
  return l.extract(l.operand(op), Part);
}

Id negate(Lowering& l, Operation op) { return l.unary(Op::FNegate, l.operand(op)); }

Id conjugate(Lowering& l, Operation op) {
  const Id z = l.operand(op);
  return l.insert(z, l.unary(Op::FNegate, l.extract(z, 1)), 1);
}

template <Op Comparison, expand::Combine Kind>
Id compare(Lowering& l, Operation op) {
  return expand::reduceLanes(l, Kind, l.compare(Comparison, l.operand(op, 0), l.operand(op, 1)));
}

Id bitcast(Lowering& l, Operation op) { return l.bitcast(l.operand(op), l.valueType(op)); }

// By squaring. A negative power inverts the base first, so that no larger number arises.
Id integerPower(Lowering& l, Operation op) {
  Computation computation(l, op);
  Id exponent = l.operand(op, 1);
  if (bitWidth(l.m, l.typeOf(exponent)) < 32)
    exponent = l.intCast(exponent, intType(l.m, 32), Sign::Signed);
  const Complex base = computation.operand(0);
  const Id inverse = computation.join(complex_math::divide(computation.one(), base));
  const Id start = l.select(l.compare(Op::SLessThan, exponent, 0), inverse, computation.join(base));
  const Id one = computation.join(computation.one());
  const std::vector<Id> last =
      l.doWhile({one, start, expand::intAbs(l, exponent)}, [&](std::vector<Id>& state) {
        const Complex total = computation.split(state[0]), square = computation.split(state[1]);
        const Id product = computation.join(complex_math::multiply(total, square));
        state[0] = l.select(l.intCast(state[2], boolType(l.m)), product, state[0]);
        state[1] = computation.join(complex_math::multiply(square, square));
        state[2] = l.binary(Op::ShiftRightLogical, state[2], 1);
        return l.compare(Op::INotEqual, state[2], 0);
      });
  return computation.result(last[0]);
}

constexpr OpRule kRules[] = {
    {"complex.constant", lowerConstant},
    {"complex.create", create},
    {"complex.re", part<0>},
    {"complex.im", part<1>},
    {"complex.bitcast", bitcast},
    {"complex.eq", compare<Op::FOrdEqual, expand::Combine::And>},
    {"complex.neq", compare<Op::FUnordNotEqual, expand::Combine::Or>},
    {"complex.neg", negate},
    {"complex.conj", conjugate},
    {"complex.add", lowerBinary<Op::FAdd>},
    {"complex.sub", lowerBinary<Op::FSub>},
    {"complex.mul", binary<complex_math::multiply>},
    {"complex.div", binary<complex_math::divide>},
    {"complex.abs", unary<complex_math::modulus>},
    {"complex.angle", unary<complex_math::angle>},
    {"complex.sign", unary<complex_math::sign>},
    {"complex.sqrt", unary<complex_math::sqrt>},
    {"complex.rsqrt", unary<complex_math::rsqrt>},
    {"complex.exp", unary<complex_math::exp>},
    {"complex.expm1", unary<complex_math::expm1>},
    {"complex.log", unary<complex_math::log>},
    {"complex.log1p", unary<complex_math::log1p>},
    {"complex.pow", binary<complex_math::pow>},
    {"complex.powi", integerPower},
    {"complex.sin", unary<complex_math::sin>},
    {"complex.cos", unary<complex_math::cos>},
    {"complex.tan", unary<complex_math::tan>},
    {"complex.tanh", unary<complex_math::tanh>},
    {"complex.atan2", binary<complex_math::atan2>},
};

}  // namespace

Rules complexRules() { return kRules; }

}  // namespace spirula::from_mlir
