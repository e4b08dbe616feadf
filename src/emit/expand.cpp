#include "emit/expand.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "emit/floats.h"
#include "ir/fast_math.h"

namespace spirula::expand {

namespace {

bool isSigned(Expr value) { return value.sign() == Sign::Signed; }
Expr leastOf(Expr model) { return isSigned(model) ? model.topBit() : model.like(0); }
Expr mostOf(Expr model) { return model.mask(0, model.width() - (isSigned(model) ? 1 : 0)); }

// OpenCL.std takes no bools, so they go through 32 bits.
Expr integerBuiltin(ClOp op, Expr left, Expr right) {
  if (left.width() > 1) return builtin(op, {left, right});
  return builtin(op, {left.toInt(32), right.toInt(32)}).to(left.type());
}

Expr highProduct(Expr left, Expr right) {
  if (left.width() == 1) return left.like(0);
  return builtin(isSigned(left) ? ClOp::s_mul_hi : ClOp::u_mul_hi, {left, right});
}

Expr modulo(Expr value, uint32_t divisor) {
  if (std::has_single_bit(divisor)) return value & (divisor - 1);
  return value.formula().apply(Op::UMod, value.type(), {value, divisor});
}

// The amount of a funnel shift, if it is a constant.
std::optional<uint32_t> fixedAmount(const Module& m, Id amount) {
  const std::optional<uint64_t> bits = splatBits(m, amount);
  if (!bits) return std::nullopt;
  return static_cast<uint32_t>(*bits % bitWidth(m, m.typeOf(amount)));
}

// Hashes are made of little else, so this does without a `Formula`. `amount` is not zero.
Id joinShifted(Builder& b, Id high, Id low, uint32_t amount) {
  const Id upper = b.binary(Op::ShiftLeftLogical, high, amount);
  const Id lower = b.binary(Op::ShiftRightLogical, low, bitWidth(b.m, b.m.typeOf(low)) - amount);
  return b.binary(Op::BitwiseOr, upper, lower);
}

Id countZeros(Builder& b, ClOp op, Id value) {
  Formula f(b);
  const Expr x = f(value);
  return (x.width() == 1 ? !x : builtin(op, {x})).id();
}

Id floatExtreme(Builder& b, Id left, Id right, NanRule rule, bool wantsLeast) {
  Formula f(b);
  if (isFixedConstant(b.m, left)) std::swap(left, right);
  const Expr x = f(left), y = f(right);
  const FastMath freedoms = fastMathIn(b.m, b.fastMath);
  if (freedoms.allows(FPFastMathMode::NSZ) &&
      (rule == NanRule::Ignore || freedoms.allows(FPFastMathMode::NotNaN))) {
    return builtin(wantsLeast ? ClOp::fmin : ClOp::fmax, {x, y}).id();
  }
  const std::optional<uint64_t> bits = splatBits(b.m, right);
  if (const double bound = bits ? decodeFloat(*bits, y.format()) : 0; bits && !std::isnan(bound)) {
    // Only a tie with the zero that loses can matter.
    const bool losesTie = bound == 0 && std::signbit(bound) != wantsLeast;
    const Expr low = wantsLeast ? x : y, high = wantsLeast ? y : x;
    if (rule == NanRule::Ignore) return select(losesTie ? low <= high : low < high, x, y).id();
    return select(losesTie ? low > high : low >= high, y, x).id();
  }
  // Equal operands can differ in the sign of zero.
  const Expr winsTie = x == y && (wantsLeast ? hasSignBit(x) : !hasSignBit(x));
  const Expr takesLeft = (wantsLeast ? x < y : x > y) || isNan(rule == NanRule::Propagate ? x : y);
  return select(takesLeft || winsTie, x, y).id();
}

// Whether `magnitude` is in any of `classes`, a mask of the ranges between neighbouring `bounds`.
Expr isInRanges(Expr magnitude, const std::array<uint64_t, 7>& bounds, uint32_t classes) {
  Expr result = magnitude < 0U;
  while (classes != 0) {
    const auto first = static_cast<size_t>(std::countr_zero(classes));
    const size_t end = first + static_cast<size_t>(std::countr_one(classes >> first));
    result = result || magnitude - bounds[first] < bounds[end] - bounds[first];
    classes &= ~0U << end;
  }
  return result;
}

}  // namespace

Checked addWithOverflow(Builder& b, Id left, Id right, Sign sign) {
  Formula f(b);
  const Expr x = f(left, sign), y = f(right, sign), sum = x + y;
  return {sum.id(), (isSigned(x) ? ((sum ^ x) & (sum ^ y)) < 0 : sum < x).id()};
}

Checked subWithOverflow(Builder& b, Id left, Id right, Sign sign) {
  Formula f(b);
  const Expr x = f(left, sign), y = f(right, sign), difference = x - y;
  return {difference.id(), (isSigned(x) ? ((x ^ y) & (x ^ difference)) < 0 : x < y).id()};
}

Checked mulWithOverflow(Builder& b, Id left, Id right, Sign sign) {
  Formula f(b);
  const Expr x = f(left, sign), y = f(right, sign), low = x * y;
  return {low.id(), (highProduct(x, y) != (isSigned(x) ? low >> (x.width() - 1) : 0)).id()};
}

Product mulExtended(Builder& b, Id left, Id right, Sign sign) {
  Formula f(b);
  const Expr x = f(left, sign), y = f(right, sign);
  return {(x * y).id(), highProduct(x, y).id()};
}

Id addSaturating(Builder& b, Id left, Id right, Sign sign) {
  Formula f(b);
  const Expr x = f(left, sign), y = f(right, sign);
  if (x.width() == 1) return (x | y).id();
  return builtin(isSigned(x) ? ClOp::s_add_sat : ClOp::u_add_sat, {x, y}).id();
}

Id subSaturating(Builder& b, Id left, Id right, Sign sign) {
  Formula f(b);
  const Expr x = f(left, sign), y = f(right, sign);
  if (x.width() == 1) return (x & ~y).id();
  return builtin(isSigned(x) ? ClOp::s_sub_sat : ClOp::u_sub_sat, {x, y}).id();
}

Id shiftLeftSaturating(Builder& b, Id value, Id amount, Sign sign) {
  Formula f(b);
  const Expr x = f(value, sign), shifted = x << f(amount);
  return select((shifted >> f(amount)) == x, shifted, select(x < 0, leastOf(x), mostOf(x))).id();
}

// A shift by the whole width is undefined, so a variable one is made in two steps.
Id funnelShiftLeft(Builder& b, Id high, Id low, Id amount) {
  const Id type = b.m.typeOf(high);
  const uint32_t width = bitWidth(b.m, type);
  if (width == 1) return high;
  if (high == low && std::has_single_bit(width))
    return b.extInst(ClOp::rotate, type, {high, amount});
  if (const std::optional<uint32_t> fixed = fixedAmount(b.m, amount))
    return *fixed == 0 ? high : joinShifted(b, high, low, *fixed);
  Formula f(b);
  const Expr by = modulo(f(amount), width);
  return (f(high) << by | f(low) >> 1 >> (width - 1 - by)).id();
}

Id funnelShiftRight(Builder& b, Id high, Id low, Id amount) {
  Formula f(b);
  const uint32_t width = f(high).width();
  if (width == 1) return low;
  if (const std::optional<uint32_t> fixed = fixedAmount(b.m, amount)) {
    return *fixed == 0 ? low : funnelShiftLeft(b, high, low, f(high).like(width - *fixed).id());
  }
  const Expr by = modulo(f(amount), width);
  return (f(high) << 1 << (width - 1 - by) | f(low) >> by).id();
}

Id byteSwap(Builder& b, Id value) {
  Formula f(b);
  const Expr x = f(value);
  const uint32_t last = x.width() - 8;
  if (last == 0) return value;
  Id result = (x << last | x >> last).id();
  for (uint32_t from = 8; from < last; from += 8) {
    const uint32_t to = last - from;
    const Expr moved = to > from ? x << (to - from) : x >> (from - to);
    result = (f(result) | (moved & x.mask(to, to + 8))).id();
  }
  return result;
}

Id bitReverse(Builder& b, Id value) {
  Formula f(b);
  const Expr x = f(value);
  return (x.width() == 1 ? x : f.apply(Op::BitReverse, x.type(), {x})).id();
}

Id countOnes(Builder& b, Id value) {
  Formula f(b);
  const Expr x = f(value);
  return (x.width() == 1 ? x : builtin(ClOp::popcount, {x})).id();
}

Id countLeadingZeros(Builder& b, Id value) { return countZeros(b, ClOp::clz, value); }
Id countTrailingZeros(Builder& b, Id value) { return countZeros(b, ClOp::ctz, value); }

Id intMin(Builder& b, Id left, Id right, Sign sign) {
  Formula f(b);
  const ClOp op = sign == Sign::Signed ? ClOp::s_min : ClOp::u_min;
  return integerBuiltin(op, f(left, sign), f(right, sign)).id();
}

Id intMax(Builder& b, Id left, Id right, Sign sign) {
  Formula f(b);
  const ClOp op = sign == Sign::Signed ? ClOp::s_max : ClOp::u_max;
  return integerBuiltin(op, f(left, sign), f(right, sign)).id();
}

Id intAbs(Builder& b, Id value) {
  Formula f(b);
  const Expr x = f(value);
  return (x.width() == 1 ? x : builtin(ClOp::s_abs, {x})).id();
}

Id threeWayCompare(Builder& b, Id left, Id right, Id type, Sign sign) {
  Formula f(b);
  const Expr x = f(left, sign), y = f(right, sign);
  return select(x < y, -1, (x > y).to(type)).id();
}

Id floorDivide(Builder& b, Id left, Id right) {
  Formula f(b);
  const Expr x = f(left, Sign::Signed), y = f(right, Sign::Signed);
  const std::optional<uint64_t> divisor = splatBits(b.m, right);
  if (divisor && std::has_single_bit(*divisor) && std::bit_width(*divisor) < x.width()) {
    return (x >> std::countr_zero(*divisor)).id();
  }
  const Expr quotient = x / y;
  return (quotient - (quotient * y != x && (x ^ y) < 0).to(x.type())).id();
}

Id ceilDivide(Builder& b, Id left, Id right, Sign sign) {
  Formula f(b);
  const Expr x = f(left, sign), y = f(right, sign), quotient = x / y;
  const Expr isInexact = quotient * y != x;
  return (quotient + (isSigned(x) ? isInexact && (x ^ y) >= 0 : isInexact).to(x.type())).id();
}

Id intPower(Builder& b, Id base, Id exponent) {
  Formula f(b);
  const Expr x = f(base, Sign::Signed), n = f(exponent, Sign::Signed);
  const auto bit = [&](uint32_t index) { return (n & n.mask(index, index + 1)) != 0; };
  const std::optional<uint64_t> fixed = splatBits(b.m, exponent);
  const bool isNatural = fixed && std::bit_width(*fixed) < n.width();
  const uint32_t steps = isNatural ? std::bit_width(*fixed) : n.width() - 1;
  Expr result = x.like(1), square = x;
  for (uint32_t index = 0; index < steps; ++index) {
    if (!isNatural) {
      result = select(bit(index), result * square, result);
    } else if ((*fixed >> index & 1) != 0) {
      result = result * square;
    }
    result.id();
    square = square * square;
  }
  if (isNatural) return result.id();
  const Expr reciprocal = select(x == 1 || x == -1, select(bit(0), x, 1), 0);
  return select(n < 0, reciprocal, result).id();
}

Id floatMin(Builder& b, Id left, Id right, NanRule rule) {
  return floatExtreme(b, left, right, rule, true);
}

Id floatMax(Builder& b, Id left, Id right, NanRule rule) {
  return floatExtreme(b, left, right, rule, false);
}

Id floatToIntSaturating(Builder& b, Id value, Id type, Sign sign) {
  Formula f(b);
  const Expr x = f(value, sign), converted = x.to(type);
  // A power of two that the format cannot hold becomes an infinity, which compares as it should.
  const double limit = std::ldexp(1.0, static_cast<int>(converted.width()) - (isSigned(x) ? 1 : 0));
  const Expr capped = select(x >= limit, mostOf(converted), converted);
  if (!isSigned(x)) return select(x > 0, capped, 0).id();
  return select(isNan(x), 0, select(x <= -limit, leastOf(converted), capped)).id();
}

Id isFloatClass(Builder& b, Id value, uint32_t mask) {
  using namespace float_class;
  Formula f(b);
  const Expr x = f(value);
  const FloatFormat format = x.format();
  const uint64_t normal = uint64_t{1} << format.fractionBits;
  const uint64_t infinity = infinityBits(format);
  const std::array<uint64_t, 7> bounds{
      0, 1, normal, infinity, infinity + 1, infinity + normal / 2, infinity + normal};
  // Each sign's classes, by growing magnitude.
  uint32_t positive = (mask & kNan) << 4, negative = positive;
  for (uint32_t index = 0; index < 4; ++index) {
    if ((mask & kPositiveZero << index) != 0) positive |= 1U << index;
    if ((mask & kNegativeZero >> index) != 0) negative |= 1U << index;
  }
  const Expr magnitude = magnitudeBits(x);
  const Expr ifPositive = isInRanges(magnitude, bounds, positive);
  if (positive == negative) return ifPositive.id();
  const Expr isNegative = hasSignBit(x);
  return ((isNegative && isInRanges(magnitude, bounds, negative)) || (!isNegative && ifPositive))
      .id();
}

Id floatPower(Builder& b, Id base, Id exponent) {
  Formula f(b);
  const Expr x = f(base);
  const Expr given = f(exponent, Sign::Signed);
  const Expr n = f.of(withScalar(b.m, x.type(), scalarOf(b.m, given.type())), given);
  if (n.width() <= 32) return builtin(ClOp::pown, {x, n.toInt(32)}).id();
  // As a float the exponent may lose its last bit, so the sign is worked out apart.
  const Expr wide = x.width() < 32 ? x.toFloat(32) : x;
  const Expr size = builtin(ClOp::pow, {abs(wide), n.to(wide.type())});
  return select(hasSignBit(x) && (n & 1) != 0, -size, size).to(x.type()).id();
}

Id combine(Builder& b, Combine kind, Id left, Id right) {
  Formula f(b);
  const Expr x = f(left), y = f(right);
  switch (kind) {
  case Combine::Add: return (x + y).id();
  case Combine::Mul: return (x * y).id();
  case Combine::And: return (x & y).id();
  case Combine::Or: return (x | y).id();
  case Combine::Xor: return (x ^ y).id();
  case Combine::SignedMin: return intMin(b, left, right, Sign::Signed);
  case Combine::SignedMax: return intMax(b, left, right, Sign::Signed);
  case Combine::UnsignedMin: return intMin(b, left, right, Sign::Unsigned);
  case Combine::UnsignedMax: return intMax(b, left, right, Sign::Unsigned);
  case Combine::MinNum: return builtin(ClOp::fmin, {x, y}).id();
  case Combine::MaxNum: return builtin(ClOp::fmax, {x, y}).id();
  case Combine::Minimum: return floatMin(b, left, right, NanRule::Propagate);
  case Combine::Maximum: break;
  }
  return floatMax(b, left, right, NanRule::Propagate);
}

Id identityOf(Module& m, Combine kind, Id type) {
  Builder constants(m);
  Formula f(constants);
  const Expr zero = f.of(type, 0);
  switch (kind) {
  case Combine::Add: return (zero.isFloat() ? zero.like(-0.0) : zero).id();
  case Combine::Mul: return zero.like(1).id();
  case Combine::And:
  case Combine::UnsignedMin: return mostOf(zero).id();
  case Combine::SignedMin: return mostOf(zero.asSigned()).id();
  case Combine::SignedMax: return leastOf(zero.asSigned()).id();
  case Combine::MinNum:
  case Combine::MaxNum: return zero.like(kNan).id();
  case Combine::Minimum: return zero.like(kInfinity).id();
  case Combine::Maximum: return zero.like(-kInfinity).id();
  default: return zero.id();
  }
}

Id reduceLanes(Builder& b, Combine kind, Id vector, Id start) {
  Formula f(b);
  Id result = start;
  for (uint32_t index = 0; index < f(vector).lanes(); ++index) {
    const Id lane = f(vector).lane(index).id();
    result = result ? combine(b, kind, result, lane) : lane;
  }
  return result;
}

Id atomicUpdate(Builder& b, Id type, Id pointer, Id scope, Id semantics,
                FunctionRef<Id(Id)> update) {
  const bool holdsPointer = isPointer(b.m, type);
  const Id bitsType = intType(b.m, bitWidth(b.m, type) * laneCount(b.m, type));
  const Id relaxed = u32Constant(b.m, 0);
  // Fences around the loop cost less than an order on each try, which lavapipe 22 also gets wrong.
  const auto fenceUnlessOnly = [&](MemorySemantics other) {
    constexpr uint32_t kOrderBits = 0x1e;
    const auto both = MemorySemantics::WorkgroupMemory | MemorySemantics::CrossWorkgroupMemory;
    auto bits = static_cast<uint32_t>(
        constantBits(b.m, semantics)
            .value_or(static_cast<uint32_t>(MemorySemantics::SequentiallyConsistent)));
    if ((bits & kOrderBits & ~static_cast<uint32_t>(other)) == 0) return;
    if ((bits & ~kOrderBits) == 0) bits |= static_cast<uint32_t>(both);
    b.emit(Op::MemoryBarrier, {}, {scope, u32Constant(b.m, bits)});
  };
  fenceUnlessOnly(MemorySemantics::Acquire);
  Id old;
  b.doWhile(
      {b.emit(Op::AtomicLoad, bitsType, {pointer, scope, relaxed})}, [&](std::vector<Id>& carried) {
        const Id expected = carried[0];
        old =
            holdsPointer ? b.emit(Op::ConvertUToPtr, type, {expected}) : b.bitcast(expected, type);
        const Id next = update(old);
        const Id nextBits =
            holdsPointer ? b.emit(Op::ConvertPtrToU, bitsType, {next}) : b.bitcast(next, bitsType);
        carried[0] = b.emit(Op::AtomicCompareExchange, bitsType,
                            {pointer, scope, relaxed, relaxed, nextBits, expected});
        return b.compare(Op::INotEqual, carried[0], expected);
      });
  fenceUnlessOnly(MemorySemantics::Release);
  return old;
}

}  // namespace spirula::expand
