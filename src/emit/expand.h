// Operations that both front ends need, and that neither SPIR-V nor OpenCL.std has as one
// instruction on every driver. Each emits pre-legal IR and takes scalars or vectors, with integers
// of any width (bools too) or floats of any format. Operands have one type unless it says
// otherwise. All are written with emit/formula.h. Only `atomicUpdate` makes blocks.
#pragma once

#include "ir/builder.h"

namespace spirula::expand {

// Integers.

struct Checked {
  Id value;     // Wrapped.
  Id overflow;  // A bool, or a vector of them.
};
Checked addWithOverflow(Builder& b, Id left, Id right, Sign sign);
Checked subWithOverflow(Builder& b, Id left, Id right, Sign sign);
Checked mulWithOverflow(Builder& b, Id left, Id right, Sign sign);

struct Product {
  Id low;
  Id high;
};
Product mulExtended(Builder& b, Id left, Id right, Sign sign);

Id addSaturating(Builder& b, Id left, Id right, Sign sign);
Id subSaturating(Builder& b, Id left, Id right, Sign sign);
// `amount` is less than the width.
Id shiftLeftSaturating(Builder& b, Id value, Id amount, Sign sign);

// Shifts the concatenation `high:low` by `amount` modulo the width. A left shift keeps the high
// half, and a right shift the low one.
Id funnelShiftLeft(Builder& b, Id high, Id low, Id amount);
Id funnelShiftRight(Builder& b, Id high, Id low, Id amount);

// The width is a multiple of 8.
Id byteSwap(Builder& b, Id value);
Id bitReverse(Builder& b, Id value);
// The counts have the type of the value. Zero has as many zeros as bits.
Id countOnes(Builder& b, Id value);
Id countLeadingZeros(Builder& b, Id value);
Id countTrailingZeros(Builder& b, Id value);

Id intMin(Builder& b, Id left, Id right, Sign sign);
Id intMax(Builder& b, Id left, Id right, Sign sign);
// The most negative value stays as it is.
Id intAbs(Builder& b, Id value);
// -1, 0 or 1 in `type`, which has the operands' number of lanes.
Id threeWayCompare(Builder& b, Id left, Id right, Id type, Sign sign);

// Signed.
Id floorDivide(Builder& b, Id left, Id right);
Id ceilDivide(Builder& b, Id left, Id right, Sign sign);

// `exponent` is signed. If it is negative, the result is 1 / base^-exponent, rounded towards zero.
Id intPower(Builder& b, Id base, Id exponent);

// Floats.

enum class NanRule : uint8_t {
  Propagate,  // NaN if either operand is: IEEE 754 minimum and maximum.
  Ignore,     // NaN only if both are: minimumNumber and maximumNumber.
};
// Both take -0 as less than +0. Where either zero will do and NaN is ignored (minnum, maxnum),
// `ClOp::fmin` and `ClOp::fmax` are cheaper.
Id floatMin(Builder& b, Id left, Id right, NanRule rule);
Id floatMax(Builder& b, Id left, Id right, NanRule rule);

// Rounds towards zero and clamps to the range of `type`. NaN gives zero.
Id floatToIntSaturating(Builder& b, Id value, Id type, Sign sign);

// The bits of a mask for `isFloatClass`, numbered as in `llvm.is.fpclass`.
namespace float_class {
inline constexpr uint32_t kSignalingNan = 1, kQuietNan = 2;
inline constexpr uint32_t kNegativeInfinity = 4, kNegativeNormal = 8, kNegativeSubnormal = 16;
inline constexpr uint32_t kNegativeZero = 32, kPositiveZero = 64;
inline constexpr uint32_t kPositiveSubnormal = 128, kPositiveNormal = 256, kPositiveInfinity = 512;
inline constexpr uint32_t kNan = kSignalingNan | kQuietNan;
inline constexpr uint32_t kInfinity = kNegativeInfinity | kPositiveInfinity;
inline constexpr uint32_t kNormal = kNegativeNormal | kPositiveNormal;
inline constexpr uint32_t kSubnormal = kNegativeSubnormal | kPositiveSubnormal;
inline constexpr uint32_t kZero = kNegativeZero | kPositiveZero;
inline constexpr uint32_t kFinite = kNormal | kSubnormal | kZero;
}  // namespace float_class
// Whether the value is in any class of the mask. It reads the bits, so it sees subnormal values
// even on a device that flushes them.
Id isFloatClass(Builder& b, Id value, uint32_t mask);

// `exponent` is a signed integer of any width: a scalar, or a vector as long as `base`.
Id floatPower(Builder& b, Id base, Id exponent);

// Lanes.

enum class Combine : uint8_t {
  Add,  // Add and Mul take integers or floats.
  Mul,
  And,
  Or,
  Xor,
  SignedMin,
  SignedMax,
  UnsignedMin,
  UnsignedMax,
  MinNum,  // `ClOp::fmin` and `ClOp::fmax`.
  MaxNum,
  Minimum,  // `NanRule::Propagate`.
  Maximum,
};
Id combine(Builder& b, Combine kind, Id left, Id right);
// The constant that `combine` leaves every value unchanged by.
Id identityOf(Module& m, Combine kind, Id type);
// Combines `start`, if there is one, and each lane in order. A scalar counts as one lane.
Id reduceLanes(Builder& b, Combine kind, Id vector, Id start = {});

// Memory.

// Atomically replaces the integer, float or pointer of `type` at the untyped `pointer` with
// `update(old)`, by a compare-exchange loop on its bits, and returns the old value. `update` may
// make blocks, and is called once. `scope` and `semantics` are constants.
Id atomicUpdate(Builder& b, Id type, Id pointer, Id scope, Id semantics,
                FunctionRef<Id(Id old)> update);

}  // namespace spirula::expand
