#include "from_mlir/memrefs/affine_maps.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "emit/expand.h"
#include "support/bits.h"

namespace spirula::from_mlir {
namespace {

// A divisor is positive.
std::optional<int64_t> exponentOf(Lowering& l, Id divisor) {
  const std::optional<uint64_t> bits = constantBits(l.m, divisor);
  if (!bits || !std::has_single_bit(*bits)) return std::nullopt;
  return std::countr_zero(*bits);
}

Id floorDivide(Lowering& l, Id value, Id divisor) {
  const std::optional<int64_t> exponent = exponentOf(l, divisor);
  return exponent ? l.binary(Op::ShiftRightArithmetic, value, *exponent)
                  : expand::floorDivide(l, value, divisor);
}

Id floorModulo(Lowering& l, Id value, Id divisor) {
  if (const std::optional<int64_t> exponent = exponentOf(l, divisor)) {
    return l.binary(Op::BitwiseAnd, value, static_cast<int64_t>(lowBits(*exponent)));
  }
  const Id remainder = l.binary(Op::SRem, value, divisor);
  const Id isNegative = l.compare(Op::SLessThan, remainder, 0);
  return l.select(isNegative, l.add(remainder, divisor), remainder);
}

// Doubles cannot overflow, and hold any size that is not refused.
struct Interval {
  double low, high;
};

std::optional<Interval> staticRange(AffineExpr expr, const std::vector<int64_t>& shape) {
  using enum AffineExpr::Kind;
  const AffineExpr::Kind kind = expr.kind();
  if (kind == Symbol) return std::nullopt;
  if (kind == Constant)
    return Interval{static_cast<double>(expr.number()), static_cast<double>(expr.number())};
  if (kind == Dimension) {
    const int64_t size = shape[static_cast<size_t>(expr.number())];
    return size == kDynamic ? std::nullopt
                            : std::optional(Interval{0, static_cast<double>(size - 1)});
  }
  const auto left = staticRange(expr.left(), shape), right = staticRange(expr.right(), shape);
  if (!left || !right) return std::nullopt;
  const auto [low, high] = *left;
  const double number = right->high;
  if (kind == Add) return Interval{low + right->low, high + number};
  if (kind == Mul)
    return Interval{std::min(low * number, high * number), std::max(low * number, high * number)};
  if (number <= 0) return std::nullopt;
  if (kind == CeilDiv) return Interval{std::ceil(low / number), std::ceil(high / number)};
  const double first = std::floor(low / number), last = std::floor(high / number);
  if (kind == FloorDiv) return Interval{first, last};
  return first == last ? Interval{low - first * number, high - first * number}
                       : Interval{0, number - 1};
}

// Symbols are taken to be positive.
Id largest(Lowering& l, AffineExpr expr, const TypeInfo& type, const MemRef& memref) {
  using enum AffineExpr::Kind;
  if (const auto range = staticRange(expr, type.shape))
    return l.index(static_cast<int64_t>(std::clamp(range->high, -0x1p62, 0x1p62)));
  const AffineExpr::Kind kind = expr.kind();
  if (kind == Symbol) return evaluate(l, expr, {}, memref.symbols);
  if (kind == Dimension)
    return l.subtract(memref.sizes[static_cast<size_t>(expr.number())], l.index(1));
  const Id right = largest(l, expr.right(), type, memref);
  if (kind == Mod) return l.subtract(right, l.index(1));
  if (kind == Mul && constantSigned(l.m, right).value_or(1) < 0) return l.index(0);
  return applyAffine(l, kind, largest(l, expr.left(), type, memref), right);
}

}  // namespace

Id applyAffine(Lowering& l, AffineExpr::Kind kind, Id left, Id right) {
  using enum AffineExpr::Kind;
  switch (kind) {
  case Add: return l.add(left, right);
  case Mul: return l.multiply(left, right);
  case Mod: return floorModulo(l, left, right);
  case FloorDiv: return floorDivide(l, left, right);
  default: return expand::ceilDivide(l, left, right, Sign::Signed);
  }
}

Id evaluate(Lowering& l, AffineExpr expr, Ids dimensions, Ids symbols) {
  using enum AffineExpr::Kind;
  const AffineExpr::Kind kind = expr.kind();
  if (kind == Constant) return l.index(expr.number());
  if (kind == Dimension || kind == Symbol) {
    return (kind == Dimension ? dimensions : symbols)[static_cast<size_t>(expr.number())];
  }
  const Id left = evaluate(l, expr.left(), dimensions, symbols);
  return applyAffine(l, kind, left, evaluate(l, expr.right(), dimensions, symbols));
}

std::vector<Id> extentsOf(Lowering& l, const TypeInfo& type, const MemRef& memref) {
  std::vector<Id> extents;
  for (const AffineExpr result : type.layout.results) {
    if (const auto range = staticRange(result, type.shape); range && range->low < 0)
      fail(l.loc, "the layout of '{}' gives negative positions", type.source.text());
    extents.push_back(l.add(largest(l, result, type, memref), l.index(1)));
  }
  return extents;
}

std::optional<uint64_t> staticMappedSpan(const TypeInfo& type) {
  double span = 1;
  for (const AffineExpr result : type.layout.results) {
    const std::optional<Interval> range = staticRange(result, type.shape);
    if (!range) return std::nullopt;
    span *= std::max(range->high + 1, 0.0);
  }
  return span <= 0x1p40 ? std::optional(static_cast<uint64_t>(span)) : std::nullopt;
}

Id mappedIndex(Lowering& l, const MemRef& memref, Ids indices) {
  Id index = l.index(0);
  for (size_t i = 0; i < memref.extents.size(); ++i) {
    const Id position = evaluate(l, memref.layout->results[i], indices, memref.symbols);
    index = l.add(l.multiply(index, memref.extents[i]), position);
  }
  return index;
}

}  // namespace spirula::from_mlir
