// The vector ops that read and write memory.
#include <algorithm>
#include <numeric>

#include "from_mlir/memrefs/tiles.h"
#include "from_mlir/ops/large_vectors.h"
#include "from_mlir/ops/rules.h"

namespace spirula::from_mlir {
namespace {

// The memref at operand `at`, and its indices.
struct Access {
  Access(Lowering& l, Operation op, size_t at)
      : memref(l.rankedMemRef(op, at)),
        origin(placeOfOperands(l, op, at)),
        rest(at + 1 + memref.sizes.size()) {
    origin.alignment =
        static_cast<uint32_t>(std::min<int64_t>(op.attr("alignment").integer(), 128));
  }

  const MemRef& memref;
  Place origin;
  size_t rest;  // The operand after the indices.
};

Id load(Lowering& l, Operation op) {
  const Access access(l, op, 0);
  return readTile(l, trailingTile(l, access.memref, access.origin, l.resultType(op)));
}

Id store(Lowering& l, Operation op) {
  const Access access(l, op, 1);
  writeTile(l, trailingTile(l, access.memref, access.origin, l.operandType(op)), l.operand(op));
  return {};
}

// The operands after the indices are the mask, and the vector to write or to fall back on.
Tile maskedTile(Lowering& l, Operation op) {
  const Access access(l, op, 0);
  Tile tile = trailingTile(l, access.memref, access.origin, l.operandType(op, access.rest + 1));
  tile.mask = l.operand(op, access.rest);
  return tile;
}

Id lastOperand(Lowering& l, Operation op) { return l.operand(op, op.operandCount() - 1); }

Id maskedLoad(Lowering& l, Operation op) {
  const Id fallback = lastOperand(l, op);
  return readTile(l, maskedTile(l, op), [&](uint32_t lane) { return laneOf(l, fallback, lane); });
}

Id maskedStore(Lowering& l, Operation op) {
  writeTile(l, maskedTile(l, op), lastOperand(l, op));
  return {};
}

// Where one lane is in memory, and whether it is accessed.
struct LaneAccess {
  Place place;
  Id condition;
};
using VisitLane = FunctionRef<void(uint32_t lane, const LaneAccess&)>;

// The distance between neighbours in the last dimension.
Id lastStride(Lowering& l, const MemRef& memref) {
  return memref.strides.empty() ? l.index(1) : memref.strides.back();
}

// For a gather or scatter: each lane has its own index.
void forIndexedLanes(Lowering& l, Operation op, VisitLane visit) {
  const Access access(l, op, 0);
  const Id indices = l.operand(op, access.rest);
  Id mask = l.operand(op, access.rest + 1);
  if (const Id outer = enclosingMask(l, op)) mask = l.binary(Op::BitwiseAnd, mask, outer);
  for (uint32_t lane = 0; lane < laneCount(l.m, l.typeOf(mask)); ++lane) {
    const Id index = l.intCast(laneOf(l, indices, lane), l.module.types.indexType(), Sign::Signed);
    const Id distance = l.multiply(index, lastStride(l, access.memref));
    visit(lane, {advance(l, access.origin, distance), laneOf(l, mask, lane)});
  }
}

// For an expanding load or a compressing store: the lanes that are accessed follow one another.
void forPackedLanes(Lowering& l, Operation op, VisitLane visit) {
  const Access access(l, op, 0);
  const Id mask = l.operand(op, access.rest), stride = lastStride(l, access.memref);
  Place place = access.origin;
  for (uint32_t lane = 0; lane < laneCount(l.m, l.typeOf(mask)); ++lane) {
    const Id condition = laneOf(l, mask, lane);
    visit(lane, {place, condition});
    const std::optional<uint64_t> known = constantBits(l.m, condition);
    if (known != 0U)
      place = advance(l, place, known ? stride : l.select(condition, stride, l.index(0)));
  }
}

template <void (*ForLanes)(Lowering&, Operation, VisitLane)>
Id readLanes(Lowering& l, Operation op) {
  const Id fallback = lastOperand(l, op);
  std::vector<Id> lanes;
  ForLanes(l, op, [&](uint32_t lane, const LaneAccess& access) {
    lanes.push_back(readIf(
        l, access.condition, [&] { return loadElement(l, access.place); },
        [&] { return laneOf(l, fallback, lane); }));
  });
  return fromLanes(l, lanes);
}

template <void (*ForLanes)(Lowering&, Operation, VisitLane)>
Id writeLanes(Lowering& l, Operation op) {
  const Id value = lastOperand(l, op);
  if (op.resultCount() != 0) l.valueType(op);
  ForLanes(l, op, [&](uint32_t lane, const LaneAccess& access) {
    writeIf(l, access.condition, [&] { storeLanes(l, access.place, laneOf(l, value, lane)); });
  });
  return {};
}

// A transfer moves a tile whose dimensions are in the memref's order, as those of its mask are.
// The vector permutes them, and may add dimensions that are broadcast.
struct Transfer {
  Tile tile;
  Shape shape;                     // The tile's, and then that of an element that is a vector.
  std::vector<size_t> dimensions;  // For each of `shape`, the one in the vector.
  size_t maskOperand = 0;          // Zero if it has none.
};

Transfer planTransfer(Lowering& l, Operation op, size_t at, const TypeInfo& vector) {
  const Access access(l, op, at);
  const std::vector<AffineExpr> map = op.attr("permutation_map").map().results;
  const std::vector<int64_t> inBounds = op.attr("in_bounds").integers();
  Transfer transfer{.tile = {access.origin}};
  Tile& tile = transfer.tile;
  for (size_t source = 0; source < access.memref.sizes.size(); ++source) {
    const auto found = std::ranges::find_if(map, [&](AffineExpr expr) {
      return expr.kind() == AffineExpr::Kind::Dimension &&
             expr.number() == static_cast<int64_t>(source);
    });
    if (found == map.end()) continue;
    const auto dimension = static_cast<size_t>(found - map.begin());
    transfer.dimensions.push_back(dimension);
    tile.shape.push_back(vector.shape[dimension]);
    tile.strides.push_back(access.memref.strides[source]);
    tile.limits.push_back(inBounds[dimension] ? Id{}
                                              : l.subtract(access.memref.sizes[source],
                                                           l.operand(op, at + 1 + source)));
  }
  transfer.shape = tile.shape;
  for (size_t dimension = map.size(); dimension < vector.shape.size(); ++dimension) {
    transfer.dimensions.push_back(dimension);
    transfer.shape.push_back(vector.shape[dimension]);
  }
  const TypeInfo& element = *access.memref.element;
  if (element.scalar != vector.scalar ||
      laneCountOf(transfer.shape) != laneCountOf(tile.shape) * element.lanes) {
    fail(l.loc, "'{}' is not made of '{}'; transfer that, and use 'vector.bitcast'",
         vector.source.text(), element.source.text());
  }
  const size_t maskAt = access.rest + (at == 0 ? 1 : 0);
  if (maskAt < op.operandCount()) transfer.maskOperand = maskAt;
  return transfer;
}

Transfer planMaskedTransfer(Lowering& l, Operation op, size_t at, const TypeInfo& vector) {
  Transfer transfer = planTransfer(l, op, at, vector);
  Id& mask = transfer.tile.mask;
  if (transfer.maskOperand != 0) mask = l.operand(op, transfer.maskOperand);
  if (const Id outer = enclosingMask(l, op)) {
    mask = mask ? l.binary(Op::BitwiseAnd, mask, outer) : outer;
  }
  return transfer;
}

Id transferRead(Lowering& l, Operation op) {
  const TypeInfo& vector = l.resultType(op);
  const Transfer transfer = planMaskedTransfer(l, op, 0, vector);
  const Id padding = l.operand(op, 1 + l.memref(op).sizes.size());
  const Id tile = readTile(l, transfer.tile, [&](uint32_t) { return padding; });
  return rearrange(l, tile, vector.shape, [&](const Point& point) {
    return laneAt(transfer.shape, point, transfer.dimensions);
  });
}

Id transferWrite(Lowering& l, Operation op) {
  if (op.resultCount() != 0) l.valueType(op);
  const TypeInfo& vector = l.operandType(op);
  const Transfer transfer = planMaskedTransfer(l, op, 1, vector);
  Point inVector(vector.shape.size());
  const Id tile = rearrange(l, l.operand(op), transfer.shape, [&](const Point& point) {
    for (size_t i = 0; i < point.size(); ++i) inVector[transfer.dimensions[i]] = point[i];
    return laneAt(vector.shape, inVector);
  });
  writeTile(l, transfer.tile, tile);
  return {};
}

// Where the elements of a large vector are in a memref of scalars.
class Window {
 public:
  Window(Lowering& l, Operation op, Transfer transfer) : l_(l), transfer_(std::move(transfer)) {
    if (transfer_.maskOperand != 0) masks_.push_back(&elementsOf(l, op, transfer_.maskOperand));
    if (const Elements* outer = enclosingMaskElements(l, op)) masks_.push_back(outer);
  }

  LaneAccess at(const Indices& inVector) const {
    const Tile& tile = transfer_.tile;
    const Indices point = pick(inVector, transfer_.dimensions);
    Id distance = l_.index(0), condition;
    const auto demand = [&](Id more) {
      condition = condition ? l_.binary(Op::BitwiseAnd, condition, more) : more;
    };
    for (size_t i = 0; i < point.size(); ++i) {
      distance = l_.add(distance, l_.multiply(tile.strides[i], point[i]));
      if (tile.limits[i]) demand(l_.compare(Op::SLessThan, point[i], tile.limits[i]));
    }
    for (const Elements* mask : masks_) demand(mask->at(point));
    return {advance(l_, tile.origin, distance), condition ? condition : boolConstant(l_.m, true)};
  }
  uint32_t cost() const {
    return std::accumulate(masks_.begin(), masks_.end(), 1U,
                           [](uint32_t sum, const Elements* mask) { return sum + mask->cost; });
  }

 private:
  Lowering& l_;
  Transfer transfer_;
  std::vector<const Elements*> masks_;
};

// For a load or a store, plain or masked, whose memref is operand `at`.
Window trailingWindow(Lowering& l, Operation op, size_t at, const TypeInfo& vector) {
  const Access access(l, op, at);
  Transfer transfer{.tile = trailingTile(l, access.memref, access.origin, vector),
                    .shape = vector.shape,
                    .dimensions = std::vector<size_t>(vector.shape.size())};
  std::iota(transfer.dimensions.begin(), transfer.dimensions.end(), size_t{0});
  if (access.rest < op.operandCount()) transfer.maskOperand = access.rest;
  return {l, op, std::move(transfer)};
}

bool leavesMemory(Operation op) {
  const std::string_view name = op.name();
  return op.resultCount() == 1 && op.regionCount() == 0 &&
         (name.starts_with("vector.") || name.starts_with("arith.") || name.starts_with("math.") ||
          name == "affine.apply" || name == "memref.load" || name == "memref.subview");
}

// Whether all that is computed from the elements that the op reads is done before memory may
// change. They then need no copy.
bool isUsedUpInTime(Lowering& l, Operation read) {
  constexpr int kMostOps = 64;
  Value pending = read.result();
  Operation op = read.next();
  for (int step = 0; step < kMostOps && pending.hasOneUse() && op && leavesMemory(op); ++step) {
    for (size_t i = 0; i < op.operandCount(); ++i) {
      if (op.operand(i) != pending) continue;
      if (!l.resultType(op).isLargeVector()) return true;
      if (std::ranges::count(largeReduceRules(), op.name(), &OpRule::name) != 0) return true;
      pending = op.result();
    }
    op = op.next();
  }
  return false;
}

// `fallback` is null if no element is left out.
Id readLarge(Lowering& l, Operation op, const Window& window, const Elements* fallback) {
  const auto at = [&l, window, fallback](const Indices& point) {
    const LaneAccess access = window.at(point);
    const auto read = [&] { return loadElement(l, access.place); };
    return fallback ? readIf(l, access.condition, read, [&] { return fallback->at(point); })
                    : read();
  };
  const Elements elements{at, window.cost() + (fallback ? fallback->cost : 0)};
  return bindElements(l, op,
                      isUsedUpInTime(l, op) ? elements : evaluated(l, l.resultType(op), elements));
}

Id writeLarge(Lowering& l, Operation op, const Window& window, size_t operand) {
  if (op.resultCount() != 0) l.valueType(op);
  const Elements& elements = elementsOf(l, op, operand);
  return foldOver(l, l.operandType(op, operand).shape, {}, [&](const Indices& point, Id) {
    const LaneAccess access = window.at(point);
    writeIf(l, access.condition, [&] { storeLanes(l, access.place, elements.at(point)); });
    return Id{};
  });
}

Id loadLarge(Lowering& l, Operation op) {
  return readLarge(l, op, trailingWindow(l, op, 0, l.resultType(op)), nullptr);
}

Id maskedLoadLarge(Lowering& l, Operation op) {
  const Window window = trailingWindow(l, op, 0, l.resultType(op));
  return readLarge(l, op, window, &elementsOf(l, op, op.operandCount() - 1));
}

Id transferReadLarge(Lowering& l, Operation op) {
  const Window window(l, op, planTransfer(l, op, 0, l.resultType(op)));
  return readLarge(l, op, window, &elementsOf(l, op, 1 + l.memref(op).sizes.size()));
}

Id storeLarge(Lowering& l, Operation op) {
  return writeLarge(l, op, trailingWindow(l, op, 1, l.operandType(op)), 0);
}

Id maskedStoreLarge(Lowering& l, Operation op) {
  const size_t value = op.operandCount() - 1;
  return writeLarge(l, op, trailingWindow(l, op, 0, l.operandType(op, value)), value);
}

Id transferWriteLarge(Lowering& l, Operation op) {
  return writeLarge(l, op, {l, op, planTransfer(l, op, 1, l.operandType(op))}, 0);
}

constexpr OpRule kLargeRules[] = {
    {"vector.load", loadLarge},
    {"vector.store", storeLarge},
    {"vector.maskedload", maskedLoadLarge},
    {"vector.maskedstore", maskedStoreLarge},
    {"vector.transfer_read", transferReadLarge},
    {"vector.transfer_write", transferWriteLarge},
};

constexpr OpRule kRules[] = {
    {"vector.load", load},
    {"vector.store", store},
    {"vector.maskedload", maskedLoad},
    {"vector.maskedstore", maskedStore},
    {"vector.gather", readLanes<forIndexedLanes>},
    {"vector.scatter", writeLanes<forIndexedLanes>},
    {"vector.expandload", readLanes<forPackedLanes>},
    {"vector.compressstore", writeLanes<forPackedLanes>},
    {"vector.transfer_read", transferRead},
    {"vector.transfer_write", transferWrite},
};

}  // namespace

Rules vectorMemoryRules() { return kRules; }
Rules largeMemoryRules() { return kLargeRules; }

}  // namespace spirula::from_mlir
