#include "from_mlir/memrefs/tiles.h"

#include <numeric>

namespace spirula::from_mlir {
namespace {

Id both(Lowering& l, Id left, Id right) {
  if (const auto known = constantBits(l.m, left)) return *known ? right : left;
  if (const auto known = constantBits(l.m, right)) return *known ? left : right;
  return l.binary(Op::BitwiseAnd, left, right);
}

Id isBelow(Lowering& l, int64_t position, Id limit) {
  if (const auto known = constantSigned(l.m, limit)) return boolConstant(l.m, position < *known);
  return l.compare(Op::SGreaterThan, limit, position);
}

// Some elements that lie side by side, and that are all there or all left out.
struct Run {
  Place place;
  Id condition;
  uint32_t first, count;
};

void forEachRun(Lowering& l, const Tile& tile, FunctionRef<void(const Run&)> visit) {
  Shape runs = tile.shape;
  uint32_t count = 1;
  if (!runs.empty() && !tile.mask && !tile.origin.mapped &&
      constantBits(l.m, tile.strides.back()) == 1U) {
    const Id limit = tile.limits.back();
    if (!limit || constantSigned(l.m, limit) >= runs.back()) {
      count = static_cast<uint32_t>(std::exchange(runs.back(), 1));
    }
  }
  uint32_t first = 0;
  forEachPoint(runs, [&](const Point& point) {
    Id condition = tile.mask ? laneOf(l, tile.mask, first) : boolConstant(l.m, true);
    Id distance = l.index(0);
    for (size_t i = 0; i < point.size(); ++i) {
      if (tile.limits[i]) condition = both(l, condition, isBelow(l, point[i], tile.limits[i]));
      distance = l.add(distance, l.multiply(tile.strides[i], l.index(point[i])));
    }
    visit({advance(l, tile.origin, distance), condition, first, count});
    first += count;
  });
}

Id concatenate(Lowering& l, Ids parts) {
  if (parts.size() == 1) return parts[0];
  std::vector<Id> lanes;
  for (const Id part : parts) {
    const std::vector<Id> own = lanesOf(l, part);
    lanes.insert(lanes.end(), own.begin(), own.end());
  }
  return fromLanes(l, lanes);
}

}  // namespace

Tile trailingTile(Lowering& l, const MemRef& memref, const Place& origin, const TypeInfo& vector) {
  Tile tile{origin};
  if (memref.element->kind == TypeKind::Vector) return tile;
  tile.shape = vector.shape;
  tile.limits.resize(tile.shape.size());
  tile.strides.resize(tile.shape.size());
  // Dimensions that the memref lacks go on in row-major order.
  size_t dimension = memref.strides.size();
  for (size_t i = tile.shape.size(); i-- > 0;) {
    const bool isLast = i + 1 == tile.shape.size();
    tile.strides[i] = dimension != 0 ? memref.strides[--dimension]
                      : isLast       ? l.index(1)
                                     : l.multiply(tile.strides[i + 1], l.index(tile.shape[i + 1]));
  }
  return tile;
}

Id readTile(Lowering& l, const Tile& tile, FunctionRef<Id(uint32_t)> fallback) {
  std::vector<Id> parts;
  forEachRun(l, tile, [&](const Run& run) {
    const auto read = [&] { return loadLanes(l, run.place, run.count * run.place.element->lanes); };
    parts.push_back(readIf(l, run.condition, read, [&] {
      std::vector<Id> elements;
      elements.reserve(run.count);
      for (uint32_t i = 0; i < run.count; ++i) elements.push_back(fallback(run.first + i));
      return concatenate(l, elements);
    }));
  });
  return concatenate(l, parts);
}

Id readTile(Lowering& l, const Tile& tile) {
  return readTile(l, tile, [&](uint32_t) { return undefValue(l.m, tile.origin.element->value); });
}

void writeTile(Lowering& l, const Tile& tile, Id value) {
  const uint32_t lanesEach = tile.origin.element->lanes;
  forEachRun(l, tile, [&](const Run& run) {
    std::vector<uint32_t> lanes(run.count * lanesEach);
    std::iota(lanes.begin(), lanes.end(), run.first * lanesEach);
    writeIf(l, run.condition, [&] { storeLanes(l, run.place, pickLanes(l, value, {}, lanes)); });
  });
}

Id readIf(Lowering& l, Id condition, FunctionRef<Id()> read, FunctionRef<Id()> fallback) {
  if (const auto known = constantBits(l.m, condition)) return *known ? read() : fallback();
  return l.ifThenElse(condition, read, fallback);
}

void writeIf(Lowering& l, Id condition, FunctionRef<void()> write) {
  const auto known = constantBits(l.m, condition);
  if (!known) {
    l.ifThen(condition, write);
  } else if (*known) {
    write();
  }
}

}  // namespace spirula::from_mlir
