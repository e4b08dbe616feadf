#include "passes/legalize/memory/logical_addresses.h"

#include <algorithm>
#include <bit>

namespace spirula::legalize {
namespace {

int64_t floorDiv(int64_t value, uint64_t unit) {
  const auto divisor = static_cast<int64_t>(unit);
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

// A value, which may be none, plus a constant. Keeping them apart lets neighbours share the value.
struct Sum {
  Id type;
  Id value;
  int64_t constant = 0;

  Id plus(Builder& b, int64_t more) const {
    if (!value) return intConstant(b.m, type, constant + more);
    return constant + more == 0 ? value : b.binary(Op::IAdd, value, constant + more);
  }
};

Sum divide(Builder& b, Offset offset, uint64_t unit, uint32_t width = 32) {
  const Id type = intType(b.m, width);
  if (offset.scale == 0) return {type, {}, floorDiv(offset.constant, unit)};
  const Id index = b.intCast(offset.index, type, Sign::Signed);
  const uint64_t common = std::gcd(offset.scale, unit);
  const auto factor = static_cast<int64_t>(offset.scale / common);
  const Sum sum{type, factor == 1 ? index : b.binary(Op::IMul, index, factor),
                floorDiv(offset.constant, common)};
  const uint64_t divisor = unit / common;
  if (divisor == 1) return sum;
  if (std::has_single_bit(divisor)) {
    return {type, b.binary(Op::ShiftRightLogical, sum.plus(b, 0), std::countr_zero(divisor))};
  }
  return {type, b.binary(Op::UDiv, sum.plus(b, 0), static_cast<int64_t>(divisor))};
}

// `part` is none for the element itself.
Id chainTo(Builder& b, const Place& place, Id element, Id part, Id type) {
  Operand operands[4] = {place.variable};
  size_t count = 1;
  if (place.shape.isBlock) operands[count++] = u32Constant(b.m, 0);
  if (place.shape.isArray) operands[count++] = element;
  if (part) operands[count++] = part;
  if (count == 1) return place.variable;
  const Id pointer = pointerType(b.m, type, storageOf(b.m, b.m.typeOf(place.variable)));
  return b.emit(Op::AccessChain, pointer, std::span<const Operand>(operands, count));
}

// Where it is known in which part of an element the place lies.
void addFixedSpans(Builder& b, const Place& place, const Sum& first, uint64_t start, uint64_t end,
                   Spans& spans) {
  const Shape& shape = place.shape;
  const bool hasParts = shape.isRecord || shape.cells.size() > 1;
  const uint64_t skipped = place.known.residue % shape.stride;
  for (uint64_t offset = start; offset < end; offset += spans.back().size) {
    const uint64_t inElement = (skipped + offset) % shape.stride;
    const auto found = std::partition_point(shape.cells.begin(), shape.cells.end(),
                                            [&](const Piece& p) { return p.end() <= inElement; });
    const auto part = static_cast<uint32_t>(found - shape.cells.begin());
    const Id element = shape.isArray
                           ? first.plus(b, static_cast<int64_t>((skipped + offset) / shape.stride))
                           : Id{};
    const Id pointer =
        chainTo(b, place, element, hasParts ? u32Constant(b.m, part) : Id{}, found->type);
    const auto below = static_cast<uint32_t>(inElement - found->offset);
    const auto size = static_cast<uint32_t>(std::min<uint64_t>(found->size - below, end - offset));
    spans.push_back({offset,
                     size,
                     {pointer, found->type, found->size, shape.storage},
                     below != 0 ? u32Constant(b.m, 8 * below) : Id{}});
  }
}

// Where that is not known, in steps that cannot cross the edge of a cell.
void addVaryingSpans(Builder& b, const Place& place, uint64_t start, uint64_t end, Spans& spans) {
  const Shape& shape = place.shape;
  const Piece& cell = shape.cells[0];
  const Sum bytes = divide(b, place.offset, 1);
  for (uint64_t offset = start; offset < end; offset += spans.back().size) {
    const uint32_t alignment =
        commonAlignment(place.known.modulus | cell.size, place.known.residue + offset);
    const auto size = static_cast<uint32_t>(std::min<uint64_t>(alignment, end - offset));
    const Id at = bytes.plus(b, static_cast<int64_t>(offset));
    const auto unitsOf = [&](Id value, uint32_t unit) {
      return unit == 1 ? value : b.binary(Op::ShiftRightLogical, value, std::countr_zero(unit));
    };
    const Id element = shape.isArray ? unitsOf(at, shape.stride) : Id{};
    Id lane, shift;
    if (shape.cells.size() > 1) {
      lane = unitsOf(b.binary(Op::BitwiseAnd, at, int64_t{shape.stride} - 1), cell.size);
    }
    if (alignment < cell.size) {
      shift = b.binary(Op::ShiftLeftLogical, b.binary(Op::BitwiseAnd, at, cell.size - 1), 3);
    }
    const Id pointer = chainTo(b, place, element, lane, cell.type);
    spans.push_back({offset, size, {pointer, cell.type, cell.size, shape.storage}, shift});
  }
}

}  // namespace

Id countUnits(Builder& b, Offset offset, uint64_t unit, uint32_t width) {
  return divide(b, offset, unit, width).plus(b, 0);
}

Id elementAt(Builder& b, const Place& place) {
  const Shape& shape = place.shape;
  if (shape.isOpaque) return place.variable;
  if (!place.known.isFixedWithin(shape.stride) || place.known.residue % shape.stride != 0)
    return {};
  const Id element = shape.isArray ? countUnits(b, place.offset, shape.stride) : Id{};
  return chainTo(b, place, element, {}, shape.element);
}

Spans spansAt(Builder& b, const Place& place, std::span<const Piece> ranges) {
  const bool isFixed = place.known.isFixedWithin(place.shape.stride);
  const Sum first =
      isFixed && place.shape.isArray ? divide(b, place.offset, place.shape.stride) : Sum{};
  Spans spans;
  spans.reserve(ranges.size());
  for (size_t index = 0; index < ranges.size();) {
    const uint64_t start = ranges[index].offset;
    uint64_t end = start;
    while (index < ranges.size() && ranges[index].offset == end) end = ranges[index++].end();
    if (isFixed) {
      addFixedSpans(b, place, first, start, end, spans);
    } else {
      addVaryingSpans(b, place, start, end, spans);
    }
  }
  return spans;
}

}  // namespace spirula::legalize
