#include "from_mlir/memrefs/value_range.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "ir/constants.h"
#include "ir/types.h"

namespace spirula::from_mlir {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Range {
  double low = -kInfinity, high = kInfinity;
};

Range product(Range a, Range b) {
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  const auto [low, high] = std::minmax(
      {times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
  return {low, high};
}

// Whichever way it is rounded.
Range quotient(Range a, double divisor) {
  return {std::floor(a.low / divisor), std::ceil(a.high / divisor)};
}

// For an unsigned minimum or a mask, whose result is below any operand that is not negative.
Range belowEither(Range a, Range b) {
  if (a.low < 0) std::swap(a, b);
  if (a.low < 0) return {};
  return {0, b.low < 0 ? a.high : std::min(a.high, b.high)};
}

Range ofBinary(Op op, Range a, Range b) {
  const bool isDivisor = b.low == b.high && b.low > 0;
  switch (op) {
  case Op::IAdd: return {a.low + b.low, a.high + b.high};
  case Op::ISub: return {a.low - b.high, a.high - b.low};
  case Op::IMul: return product(a, b);
  case Op::SDiv: return isDivisor ? quotient(a, b.low) : Range{};
  case Op::UDiv: return isDivisor && a.low >= 0 ? quotient(a, b.low) : Range{};
  case Op::SRem: return isDivisor ? Range{-b.low, b.low} : Range{};
  case Op::UMod: return isDivisor ? Range{0, b.low} : Range{};
  case Op::BitwiseAnd: return belowEither(a, b);
  case Op::ShiftRightArithmetic:
    return isDivisor && b.low < 64 ? quotient(a, std::exp2(b.low)) : Range{};
  default: return {};
  }
}

Range ofBuiltin(ClOp op, Range a, Range b) {
  switch (op) {
  case ClOp::s_min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
  case ClOp::s_max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
  case ClOp::u_min: return belowEither(a, b);
  default: return {};
  }
}

class RangeFinder {
 public:
  explicit RangeFinder(const Module& m) : m_(m) {}

  Range of(Id value) {
    if (m_.opOf(m_.typeOf(value)) != Op::TypeInt) return {};
    if (const std::optional<int64_t> known = constantSigned(m_, value)) {
      return {static_cast<double>(*known), static_cast<double>(*known)};
    }
    if (--steps_ < 0) return {};
    const Inst& inst = m_[value];
    switch (inst.op) {
    case Op::Select: {
      const auto [a, b] = ofBoth(inst, 1);
      return {std::min(a.low, b.low), std::max(a.high, b.high)};
    }
    case Op::ExtInst: {
      const spec::ExtSetSpec* set = extSetOf(m_, inst);
      if (inst.size != 4 || set == nullptr || set->set != ExtSet::OpenClStd) return {};
      const auto [a, b] = ofBoth(inst, 2);
      return ofBuiltin(inst.as<ClOp>(1), a, b);
    }
    case Op::SConvert:
      return bitWidth(m_, m_.typeOf(inst.id(0))) < bitWidth(m_, inst.type) ? of(inst.id(0))
                                                                           : Range{};
    case Op::IAdd:
    case Op::ISub:
    case Op::IMul:
    case Op::SDiv:
    case Op::UDiv:
    case Op::SRem:
    case Op::UMod:
    case Op::BitwiseAnd:
    case Op::ShiftRightArithmetic: {
      const auto [a, b] = ofBoth(inst, 0);
      return ofBinary(inst.op, a, b);
    }
    default: return {};
    }
  }

 private:
  std::pair<Range, Range> ofBoth(const Inst& inst, size_t first) {
    const Range a = of(inst.id(first));
    return {a, of(inst.id(first + 1))};
  }

  const Module& m_;
  int steps_ = 256;  // Bounds the time and the depth.
};

}  // namespace

std::optional<double> upperBound(const Module& m, Id value) {
  const double high = RangeFinder(m).of(value).high;
  return high == kInfinity ? std::nullopt : std::optional(high);
}

}  // namespace spirula::from_mlir
