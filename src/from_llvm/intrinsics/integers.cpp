// Integer arithmetic and bit manipulation.
#include "emit/expand.h"
#include "from_llvm/intrinsics/intrinsics.h"

namespace spirula::from_llvm {

namespace {

template <Id (*Expand)(Builder&, Id)>
Id unary(const IntrinsicCall& call) {
  return Expand(call.b, call[0]);
}

template <Id (*Expand)(Builder&, Id, Id, Sign)>
Id binary(const IntrinsicCall& call) {
  return Expand(call.b, call[0], call[1], call.detailAs<Sign>());
}

template <Id (*Expand)(Builder&, Id, Id, Id)>
Id ternary(const IntrinsicCall& call) {
  return Expand(call.b, call[0], call[1], call[2]);
}

template <expand::Checked (*Expand)(Builder&, Id, Id, Sign)>
Id checked(const IntrinsicCall& call) {
  const expand::Checked result = Expand(call.b, call[0], call[1], call.detailAs<Sign>());
  return makePair(call.b, result.value, result.overflow);
}

Id byteSwap(const IntrinsicCall& call) {
  require(bitWidth(call.b.m, call.type) % 16 == 0, "llvm.bswap takes no whole number of bytes");
  return expand::byteSwap(call.b, call[0]);
}

Id threeWayCompare(const IntrinsicCall& call) {
  require(isInt(call.b.m, call.type), "a three-way comparison gives one bit");
  return expand::threeWayCompare(call.b, call[0], call[1], call.type, call.detailAs<Sign>());
}

// Fixed-point arithmetic is exact in integers of twice the width.
template <Op Operation, bool Saturates>
Id fixedPoint(const IntrinsicCall& call) {
  Builder& b = call.b;
  const Sign sign = call.detailAs<Sign>();
  const bool isSigned = sign == Sign::Signed;
  const uint32_t width = bitWidth(b.m, call.type);
  require(call.immediate(2) <= width, "a fixed-point scale is too large");
  const auto scale = static_cast<int64_t>(call.immediate(2));
  const Id wide = withScalar(b.m, call.type, intType(b.m, 2 * width));
  const Id left = b.intCast(call[0], wide, sign);
  const Id right = b.intCast(call[1], wide, sign);
  Id result;
  if (Operation == Op::IMul) {
    result = b.binary(isSigned ? Op::ShiftRightArithmetic : Op::ShiftRightLogical,
                      b.binary(Op::IMul, left, right), scale);
  } else {
    const Id scaled = b.binary(Op::ShiftLeftLogical, left, scale);
    result = isSigned ? expand::floorDivide(b, scaled, right) : b.binary(Op::UDiv, scaled, right);
  }
  if (Saturates) {
    const Id largest = b.binary(Op::ShiftRightLogical, intConstant(b.m, wide, -1),
                                int64_t{width} + (isSigned ? 1 : 0));
    result = expand::intMin(b, result, largest, sign);
    if (isSigned) result = expand::intMax(b, result, b.unary(Op::Not, largest), sign);
  }
  return b.intCast(result, call.type);
}

constexpr Intrinsic kIntrinsics[] = {
    {"abs", "i:i_", unary<expand::intAbs>},
    {"bitreverse", "i:i", unary<expand::bitReverse>},
    {"bswap", "i:i", byteSwap},
    {"ctlz", "i:i_", unary<expand::countLeadingZeros>},
    {"ctpop", "i:i", unary<expand::countOnes>},
    {"cttz", "i:i_", unary<expand::countTrailingZeros>},
    {"fshl", "i:iii", ternary<expand::funnelShiftLeft>},
    {"fshr", "i:iii", ternary<expand::funnelShiftRight>},
    {"sadd.sat", "i:ii", binary<expand::addSaturating>, Sign::Signed},
    {"sadd.with.overflow", "?:ii", checked<expand::addWithOverflow>, Sign::Signed},
    {"scmp", "I:ii", threeWayCompare, Sign::Signed},
    {"sdiv.fix", "i:iin", fixedPoint<Op::SDiv, false>, Sign::Signed},
    {"sdiv.fix.sat", "i:iin", fixedPoint<Op::SDiv, true>, Sign::Signed},
    {"smax", "i:ii", binary<expand::intMax>, Sign::Signed},
    {"smin", "i:ii", binary<expand::intMin>, Sign::Signed},
    {"smul.fix", "i:iin", fixedPoint<Op::IMul, false>, Sign::Signed},
    {"smul.fix.sat", "i:iin", fixedPoint<Op::IMul, true>, Sign::Signed},
    {"smul.with.overflow", "?:ii", checked<expand::mulWithOverflow>, Sign::Signed},
    {"sshl.sat", "i:ii", binary<expand::shiftLeftSaturating>, Sign::Signed},
    {"ssub.sat", "i:ii", binary<expand::subSaturating>, Sign::Signed},
    {"ssub.with.overflow", "?:ii", checked<expand::subWithOverflow>, Sign::Signed},
    {"uadd.sat", "i:ii", binary<expand::addSaturating>, Sign::Unsigned},
    {"uadd.with.overflow", "?:ii", checked<expand::addWithOverflow>, Sign::Unsigned},
    {"ucmp", "I:ii", threeWayCompare, Sign::Unsigned},
    {"udiv.fix", "i:iin", fixedPoint<Op::UDiv, false>, Sign::Unsigned},
    {"udiv.fix.sat", "i:iin", fixedPoint<Op::UDiv, true>, Sign::Unsigned},
    {"umax", "i:ii", binary<expand::intMax>, Sign::Unsigned},
    {"umin", "i:ii", binary<expand::intMin>, Sign::Unsigned},
    {"umul.fix", "i:iin", fixedPoint<Op::IMul, false>, Sign::Unsigned},
    {"umul.fix.sat", "i:iin", fixedPoint<Op::IMul, true>, Sign::Unsigned},
    {"umul.with.overflow", "?:ii", checked<expand::mulWithOverflow>, Sign::Unsigned},
    {"ushl.sat", "i:ii", binary<expand::shiftLeftSaturating>, Sign::Unsigned},
    {"usub.sat", "i:ii", binary<expand::subSaturating>, Sign::Unsigned},
    {"usub.with.overflow", "?:ii", checked<expand::subWithOverflow>, Sign::Unsigned},
};

}  // namespace

std::span<const Intrinsic> integerIntrinsics() { return kIntrinsics; }

}  // namespace spirula::from_llvm
