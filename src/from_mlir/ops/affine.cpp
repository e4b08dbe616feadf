// The affine dialect.
#include "from_mlir/lowering/join.h"
#include "from_mlir/memrefs/affine_maps.h"
#include "from_mlir/memrefs/tiles.h"
#include "from_mlir/ops/large_vectors.h"
#include "from_mlir/ops/rules.h"

namespace spirula::from_mlir {
namespace {

// The results of the op's map of this name, on the operands from `next`, which moves past them.
std::vector<Id> applyMap(Lowering& l, Operation op, std::string_view name, size_t& next) {
  const AffineMap map = op.attr(name).map();
  const std::vector<Id> inputs = l.operands(op, next, map.inputCount);
  if (inputs.size() != map.inputCount) fail(l.loc, "'{}' has too few operands", op.name());
  next += inputs.size();
  const std::span<const Id> all = inputs;
  std::vector<Id> results;
  results.reserve(map.results.size());
  for (const AffineExpr expr : map.results) {
    results.push_back(
        evaluate(l, expr, all.first(map.dimensionCount), all.subspan(map.dimensionCount)));
  }
  return results;
}

std::vector<Id> applyMapFrom(Lowering& l, Operation op, size_t first) {
  return applyMap(l, op, "map", first);
}

Id extreme(Lowering& l, expand::Combine kind, Ids values) {
  if (values.empty()) fail(l.loc, "this map must have a result");
  Id result = values[0];
  for (const Id value : values.subspan(1)) result = expand::combine(l, kind, result, value);
  return result;
}

constexpr auto kMin = expand::Combine::SignedMin, kMax = expand::Combine::SignedMax;

Id apply(Lowering& l, Operation op) { return applyMapFrom(l, op, 0)[0]; }

template <expand::Combine Kind>
Id applyExtreme(Lowering& l, Operation op) {
  return extreme(l, Kind, applyMapFrom(l, op, 0));
}

Place placeAt(Lowering& l, Operation op, size_t at) {
  return placeOf(l, l.memref(op, at), applyMapFrom(l, op, at + 1));
}

Id load(Lowering& l, Operation op) { return loadElement(l, placeAt(l, op, 0)); }

Id store(Lowering& l, Operation op) {
  storeLanes(l, placeAt(l, op, 1), l.operand(op));
  return {};
}

Id vectorLoad(Lowering& l, Operation op) {
  return readTile(l, trailingTile(l, l.memref(op), placeAt(l, op, 0), l.resultType(op)));
}

Id vectorStore(Lowering& l, Operation op) {
  writeTile(l, trailingTile(l, l.memref(op, 1), placeAt(l, op, 1), l.operandType(op)),
            l.operand(op));
  return {};
}

Id forLoop(Lowering& l, Operation op) {
  size_t next = 0;
  const Id lower = extreme(l, kMax, applyMap(l, op, "lowerBoundMap", next));
  const Id upper = extreme(l, kMin, applyMap(l, op, "upperBoundMap", next));
  const LoopBounds bounds{lower, upper, l.index(op.attr("step").integer())};
  return lowerCountedLoop(l, op, bounds, next);
}

Id conditional(Lowering& l, Operation op) {
  size_t next = 0;
  const std::vector<Id> values = applyMap(l, op, "condition", next);
  const std::vector<bool> isEquality = op.attr("condition").map().isEquality;
  Id all = boolConstant(l.m, true);
  for (size_t i = 0; i < values.size(); ++i) {
    const Id holds = l.compare(isEquality[i] ? Op::IEqual : Op::SGreaterThanEqual, values[i], 0);
    all = i == 0 ? holds : l.binary(Op::BitwiseAnd, all, holds);
  }
  return lowerConditional(l, op, all);
}

// One bound for each group of the map's results.
std::vector<Id> groupedBounds(Lowering& l, Operation op, const std::string& side,
                              expand::Combine kind, size_t& next) {
  const std::vector<Id> results = applyMap(l, op, side + "BoundsMap", next);
  std::span<const Id> rest = results;
  std::vector<Id> bounds;
  for (const int64_t size : op.attr(side + "BoundsGroups").integers()) {
    if (static_cast<size_t>(size) > rest.size()) fail(l.loc, "the groups do not match the map");
    bounds.push_back(extreme(l, kind, rest.first(static_cast<size_t>(size))));
    rest = rest.subspan(static_cast<size_t>(size));
  }
  return bounds;
}

Id parallel(Lowering& l, Operation op) {
  size_t next = 0;
  const std::vector<Id> lower = groupedBounds(l, op, "lower", kMax, next);
  const std::vector<Id> upper = groupedBounds(l, op, "upper", kMin, next);
  const std::vector<Id> steps = l.mixedList(op, "steps", next);
  std::vector<expand::Combine> kinds;
  Values identities;
  for (const Attr reduction : op.attr("reductions").elements()) {
    const std::optional<expand::Combine> kind = atomicKind(reduction);
    if (!kind) fail(l.loc, "'assign' is not a reduction");
    identities.emplace_back(expand::identityOf(l.m, *kind, l.valueType(op, kinds.size())));
    kinds.push_back(*kind);
  }
  const auto iteration = [&](const Values& counters, Values totals) {
    const Values terms = l.lowerBody(op.region(), counters);
    for (size_t i = 0; i < totals.size(); ++i) {
      const Id total = flatten(l, l.resultType(op, i), totals[i]);
      totals[i] = expand::combine(l, kinds[i], total, flatten(l, l.resultType(op, i), terms[i]));
    }
    return totals;
  };
  return l.bindResults(op,
                       loopNest(l, lower, upper, steps, resultTypes(l, op), identities, iteration));
}

// In both of these, the outermost size is optional, and has no effect.
Id delinearize(Lowering& l, Operation op) {
  size_t next = 1;
  std::vector<Id> basis = l.mixedList(op, "static_basis", next);
  Id rest = l.operand(op);
  for (size_t i = op.resultCount(); i-- > 1; basis.pop_back()) {
    l.bind(op.result(i), applyAffine(l, AffineExpr::Kind::Mod, rest, basis.back()));
    rest = applyAffine(l, AffineExpr::Kind::FloorDiv, rest, basis.back());
  }
  return op.resultCount() == 0 ? Id{} : rest;
}

Id linearize(Lowering& l, Operation op) {
  const auto rank = static_cast<size_t>(op.attr("operandSegmentSizes").integers()[0]);
  size_t next = rank;
  const std::vector<Id> basis = l.mixedList(op, "static_basis", next);
  Id sum = rank == 0 ? l.index(0) : l.operand(op);
  for (size_t i = 1; i < rank; ++i) {
    sum = l.add(l.multiply(sum, basis[basis.size() - (rank - i)]), l.operand(op, i));
  }
  return sum;
}

constexpr std::string_view kLowerFirst = "run mlir-opt --lower-affine first";

constexpr OpRule kRules[] = {
    {"affine.apply", apply},
    {"affine.min", applyExtreme<kMin>},
    {"affine.max", applyExtreme<kMax>},
    {"affine.delinearize_index", delinearize},
    {"affine.linearize_index", linearize},
    {"affine.load", load},
    {"affine.store", store},
    {"affine.vector_load", vectorLoad},
    {"affine.vector_store", vectorStore},
    {"affine.prefetch", lowerToNothing, "Ignored"},
    {"affine.for", forLoop},
    {"affine.if", conditional},
    {"affine.parallel", parallel, kSequential},
    {"affine.yield", lowerWithParent},
    {"affine.dma_start", nullptr, kLowerFirst},
    {"affine.dma_wait", nullptr, kLowerFirst},
};

}  // namespace

Rules affineRules() { return kRules; }

}  // namespace spirula::from_mlir
