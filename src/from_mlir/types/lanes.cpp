#include "from_mlir/types/lanes.h"

#include <algorithm>

#include "from_mlir/types/type_converter.h"

namespace spirula::from_mlir {

Id laneOf(Builder& b, Id value, size_t lane) {
  return isVector(b.m, b.m.typeOf(value)) ? b.extract(value, static_cast<uint32_t>(lane)) : value;
}

std::vector<Id> lanesOf(Builder& b, Id value) {
  std::vector<Id> lanes(laneCount(b.m, b.m.typeOf(value)));
  for (size_t i = 0; i < lanes.size(); ++i) lanes[i] = laneOf(b, value, i);
  return lanes;
}

Id fromLanes(Builder& b, Ids lanes) {
  if (lanes.size() == 1) return lanes[0];
  return b.construct(flatType(b.m, b.m.typeOf(lanes[0]), lanes.size()), lanes);
}

Id pickLanes(Builder& b, Id first, Id second, const std::vector<uint32_t>& lanes) {
  Module& m = b.m;
  const uint32_t firstCount = laneCount(m, m.typeOf(first));
  bool isIdentity = lanes.size() == firstCount;
  for (uint32_t i = 0; isIdentity && i < firstCount; ++i) isIdentity = lanes[i] == i;
  if (isIdentity) return first;

  if (!second) second = first;
  const auto isOpaque = [&](Id value) {
    const Op op = m.opOf(value);
    return isVector(m, m.typeOf(value)) && op != Op::CompositeConstruct && !isConstantOp(op);
  };
  if (lanes.size() > 1 && isOpaque(first) && isOpaque(second)) {
    std::vector<Operand> operands{first, second};
    operands.insert(operands.end(), lanes.begin(), lanes.end());
    const Id type = flatType(m, scalarOf(m, m.typeOf(first)), lanes.size());
    return b.emit(Op::VectorShuffle, type, operands);
  }
  std::vector<Id> parts;
  parts.reserve(lanes.size());
  for (const uint32_t lane : lanes) {
    parts.push_back(lane < firstCount ? laneOf(b, first, lane)
                                      : laneOf(b, second, lane - firstCount));
  }
  return fromLanes(b, parts);
}

int64_t laneCountOf(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t size : shape) count *= size;
  return count;
}

uint32_t laneAt(const Shape& shape, const Point& point) {
  int64_t lane = 0;
  for (size_t i = 0; i < shape.size(); ++i) lane = lane * shape[i] + point[i];
  return static_cast<uint32_t>(lane);
}

uint32_t laneAt(const Shape& shape, const Point& point, const std::vector<size_t>& dimensions) {
  int64_t lane = 0;
  for (size_t i = 0; i < shape.size(); ++i) lane = lane * shape[i] + point[dimensions[i]];
  return static_cast<uint32_t>(lane);
}

void forEachPoint(const Shape& shape, FunctionRef<void(const Point&)> visit) {
  Point point(shape.size());
  for (int64_t left = laneCountOf(shape); left > 0; --left) {
    visit(point);
    for (size_t i = shape.size(); i-- > 0;) {
      if (++point[i] != shape[i]) break;
      point[i] = 0;
    }
  }
}

Id rearrange(Builder& b, Id source, const Shape& shape,
             FunctionRef<uint32_t(const Point&)> laneFor) {
  std::vector<uint32_t> lanes;
  lanes.reserve(static_cast<size_t>(laneCountOf(shape)));
  forEachPoint(shape, [&](const Point& point) { lanes.push_back(laneFor(point)); });
  return pickLanes(b, source, {}, lanes);
}

}  // namespace spirula::from_mlir
