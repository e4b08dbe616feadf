// The vector ops that make vectors and move lanes about.
#include <algorithm>
#include <numeric>

#include "from_mlir/memrefs/access.h"
#include "from_mlir/ops/large_vectors.h"
#include "from_mlir/ops/rules.h"
#include "from_mlir/types/lanes.h"

namespace spirula::from_mlir {
namespace {

std::vector<uint32_t> laneRange(uint32_t first, uint32_t count) {
  std::vector<uint32_t> lanes(count);
  std::iota(lanes.begin(), lanes.end(), first);
  return lanes;
}

Id rearrangeOperand(Lowering& l, Operation op, FunctionRef<void(const Point&, Point&)> toSource) {
  const Shape& shape = l.operandType(op).shape;
  Point source(shape.size());
  return rearrange(l, l.operand(op), l.resultType(op).shape, [&](const Point& point) {
    toSource(point, source);
    return laneAt(shape, source);
  });
}

Id broadcast(Lowering& l, Operation op) {
  const TypeInfo& source = l.operandType(op);
  if (source.lanes == 1) return l.splat(l.operand(op), l.valueType(op));
  return rearrangeOperand(l, op, [&](const Point& point, Point& from) {
    const size_t added = point.size() - from.size();
    for (size_t i = 0; i < from.size(); ++i) from[i] = source.shape[i] == 1 ? 0 : point[added + i];
  });
}

Id transpose(Lowering& l, Operation op) {
  const std::vector<int64_t> permutation = op.attr("permutation").integers();
  return rearrangeOperand(l, op, [&](const Point& point, Point& from) {
    for (size_t i = 0; i < point.size(); ++i) from[permutation[i]] = point[i];
  });
}

Id extractSlice(Lowering& l, Operation op) {
  Point offsets = op.attr("offsets").integers();
  offsets.resize(l.operandType(op).shape.size());
  return rearrangeOperand(l, op, [&](const Point& point, Point& from) {
    for (size_t i = 0; i < point.size(); ++i) from[i] = offsets[i] + point[i];
  });
}

Id insertSlice(Lowering& l, Operation op) {
  const TypeInfo& whole = l.resultType(op);
  const Point offsets = op.attr("offsets").integers();
  std::vector<uint32_t> lanes = laneRange(0, whole.lanes);
  uint32_t next = whole.lanes;
  forEachPoint(l.operandType(op).shape, [&](const Point& point) {
    Point target = offsets;
    for (size_t i = 0; i < point.size(); ++i) target[target.size() - point.size() + i] += point[i];
    lanes[laneAt(whole.shape, target)] = next++;
  });
  return pickLanes(l, l.operand(op, 1), l.operand(op, 0), lanes);
}

// The first lane of the part that the op's position names; none if that makes the result poison.
Id firstLaneOf(Lowering& l, Operation op, const Shape& shape, size_t firstDynamic) {
  const std::vector<Id> position = l.mixedList(op, "static_position", firstDynamic);
  Id lane = l.index(0);
  for (size_t i = 0; i < shape.size(); ++i) {
    lane = l.multiply(lane, l.index(shape[i]));
    if (i >= position.size()) continue;
    if (constantBits(l.m, position[i]) >= static_cast<uint64_t>(shape[i])) return {};
    lane = l.add(lane, position[i]);
  }
  return lane;
}

Id extract(Lowering& l, Operation op) {
  const TypeInfo &whole = l.operandType(op), &part = l.resultType(op);
  const Id source = l.operand(op), first = firstLaneOf(l, op, whole.shape, 1);
  if (!first) return undefValue(l.m, part.value);
  if (part.lanes == whole.lanes) return source;
  if (const std::optional<uint64_t> known = constantBits(l.m, first)) {
    return pickLanes(l, source, {}, laneRange(static_cast<uint32_t>(*known), part.lanes));
  }
  std::vector<Id> lanes;
  lanes.reserve(part.lanes);
  for (uint32_t i = 0; i < part.lanes; ++i) {
    lanes.push_back(
        l.emit(Op::VectorExtractDynamic, part.scalar->value, {source, l.add(first, l.index(i))}));
  }
  return fromLanes(l, lanes);
}

Id insert(Lowering& l, Operation op) {
  const TypeInfo &part = l.operandType(op), &whole = l.resultType(op);
  const Id value = l.operand(op, 0), first = firstLaneOf(l, op, whole.shape, 2);
  if (!first) return undefValue(l.m, whole.value);
  if (part.lanes == whole.lanes) return value;
  Id result = l.operand(op, 1);
  if (const std::optional<uint64_t> known = constantBits(l.m, first)) {
    if (part.lanes == 1) return l.insert(result, value, static_cast<uint32_t>(*known));
    std::vector<uint32_t> lanes = laneRange(0, whole.lanes);
    std::iota(&lanes[*known], &lanes[*known] + part.lanes, whole.lanes);
    return pickLanes(l, result, value, lanes);
  }
  for (uint32_t i = 0; i < part.lanes; ++i) {
    result = l.emit(Op::VectorInsertDynamic, whole.value,
                    {result, laneOf(l, value, i), l.add(first, l.index(i))});
  }
  return result;
}

// The mask picks along the first dimension; -1 leaves the choice to us.
Id shuffle(Lowering& l, Operation op) {
  const std::vector<int64_t> mask = op.attr("mask").integers();
  const uint32_t rowLanes = l.resultType(op).lanes / static_cast<uint32_t>(mask.size());
  std::vector<uint32_t> lanes;
  for (const int64_t row : mask) {
    const auto first = static_cast<uint32_t>(std::max<int64_t>(row, 0)) * rowLanes;
    for (uint32_t i = 0; i < rowLanes; ++i) lanes.push_back(first + i);
  }
  return pickLanes(l, l.operand(op, 0), l.operand(op, 1), lanes);
}

Id interleave(Lowering& l, Operation op) {
  const uint32_t half = l.operandType(op).lanes;
  std::vector<uint32_t> lanes = laneRange(0, 2 * half);
  for (uint32_t& lane : lanes) lane = lane / 2 + lane % 2 * half;
  return pickLanes(l, l.operand(op, 0), l.operand(op, 1), lanes);
}

Id deinterleave(Lowering& l, Operation op) {
  for (uint32_t parity = 0; parity < 2; ++parity) {
    std::vector<uint32_t> lanes = laneRange(0, l.resultType(op).lanes);
    for (uint32_t& lane : lanes) lane = 2 * lane + parity;
    l.bind(op.result(parity), pickLanes(l, l.operand(op), {}, lanes));
  }
  return {};
}

// MLIR sizes an `index` by the data layout, which `--index-bits` may have overruled.
Id bitcast(Lowering& l, Operation op) {
  const TypeInfo &from = l.operandType(op), &to = l.resultType(op);
  const auto bitsOf = [&](const TypeInfo& type) { return bitWidth(l.m, type.value) * type.lanes; };
  if (bitsOf(from) != bitsOf(to)) {
    fail(l.loc,
         "'{}' and '{}' differ in size with this width of 'index'; state it in the data layout",
         from.source.text(), to.source.text());
  }
  return l.bitcast(l.operand(op), to.value);
}

Id fromElements(Lowering& l, Operation op) { return fromLanes(l, l.operands(op)); }

Id toElements(Lowering& l, Operation op) {
  const std::vector<Id> lanes = lanesOf(l, l.operand(op));
  return l.bindResults(op, Values(lanes.begin(), lanes.end()));
}

Id constantOver(Lowering& l, const Shape& shape, Id scalar,
                FunctionRef<int64_t(const Point&)> valueAt) {
  std::vector<Id> lanes;
  forEachPoint(shape, [&](const Point& point) {
    lanes.push_back(intConstant(l.m, scalar, valueAt(point)));
  });
  return fromLanes(l, lanes);
}

Id coordinates(Lowering& l, const Shape& shape, size_t dimension) {
  return constantOver(l, shape, l.module.types.indexType(),
                      [&](const Point& point) { return point.empty() ? 0 : point[dimension]; });
}

Id step(Lowering& l, Operation op) { return coordinates(l, l.resultType(op).shape, 0); }

Id constantMask(Lowering& l, Operation op) {
  const std::vector<int64_t> sizes = op.attr("mask_dim_sizes").integers();
  return constantOver(l, l.resultType(op).shape, boolType(l.m), [&](const Point& point) {
    return point.empty() ? sizes[0] != 0 : std::ranges::equal(point, sizes, std::less{});
  });
}

Id createMask(Lowering& l, Operation op) {
  Id mask;
  for (size_t i = 0; i < op.operandCount(); ++i) {
    const Id positions = coordinates(l, l.resultType(op).shape, i);
    const Id inside =
        l.compare(Op::SLessThan, positions, l.splat(l.operand(op, i), l.typeOf(positions)));
    mask = mask ? l.binary(Op::BitwiseAnd, mask, inside) : inside;
  }
  return mask;
}

// The op inside finds the mask with `enclosingMask`.
Id masked(Lowering& l, Operation op) {
  Values results = l.lowerBody(op.region());
  if (op.operandCount() == 1) return l.bindResults(op, results);
  if (!l.resultType(op).isLargeVector()) {
    results[0] = l.select(l.operand(op, 0), results[0].id, l.operand(op, 1));
    return l.bindResults(op, results);
  }
  const Elements& mask = elementsOf(l, op, 0);
  const Elements& active = elementsOf(l, l.resultType(op), results[0]);
  l.bindResults(op, results);
  return bindElements(l, op, selectElements(l, mask, active, elementsOf(l, op, 1)));
}

constexpr std::string_view kScalable = "SPIR-V has no scalable vectors";

constexpr OpRule kRules[] = {
    {"vector.broadcast", broadcast},
    {"vector.transpose", transpose},
    {"vector.extract", extract},
    {"vector.insert", insert},
    {"vector.extract_strided_slice", extractSlice},
    {"vector.insert_strided_slice", insertSlice},
    {"vector.shuffle", shuffle},
    {"vector.interleave", interleave},
    {"vector.deinterleave", deinterleave},
    {"vector.shape_cast", lowerToOperands},
    {"vector.bitcast", bitcast},
    {"vector.from_elements", fromElements},
    {"vector.to_elements", toElements},
    {"vector.step", step},
    {"vector.constant_mask", constantMask},
    {"vector.create_mask", createMask},
    {"vector.mask", masked},
    {"vector.yield", lowerWithParent},
    {"vector.vscale", nullptr, kScalable},
    {"vector.scalable.extract", nullptr, kScalable},
    {"vector.scalable.insert", nullptr, kScalable},
};

}  // namespace

Rules vectorShapeRules() { return kRules; }

}  // namespace spirula::from_mlir
