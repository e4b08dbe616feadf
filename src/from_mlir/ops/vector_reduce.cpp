// Reductions, products and scans. Each step works on a whole vector of the result's shape, and the
// legaliser splits those. With a large vector, each step works on a scalar, in loops.
#include <algorithm>
#include <numeric>
#include <utility>

#include "from_mlir/ops/large_vectors.h"
#include "from_mlir/ops/rules.h"
#include "from_mlir/types/lanes.h"
#include "from_mlir/types/small_floats.h"

namespace spirula::from_mlir {
namespace {

using Dimensions = std::vector<size_t>;
using expand::Combine;

Dimensions firstDimensions(size_t count) {
  Dimensions dimensions(count);
  std::iota(dimensions.begin(), dimensions.end(), size_t{0});
  return dimensions;
}

// The op combines the product of its factors, at each point of `space`, into an accumulator. The
// factors are its first operands, and the accumulator is the next one, if there is any.
struct Contraction {
  Shape space;
  Dimensions kept;
  std::vector<Dimensions> factors;  // For each, the dimensions of the space that index it.

  Dimensions reduced() const {
    Dimensions others = firstDimensions(space.size());
    std::erase_if(others, [&](size_t i) { return std::ranges::count(kept, i) != 0; });
    return others;
  }
  Shape shapeOf(const Dimensions& dimensions) const {
    Shape shape;
    shape.reserve(dimensions.size());
    for (const size_t dimension : dimensions) shape.push_back(space[dimension]);
    return shape;
  }
};

Contraction reduction(Lowering& l, Operation op) {
  const Shape& shape = l.operandType(op).shape;
  return {shape, {}, {firstDimensions(shape.size())}};
}

Contraction multiReduction(Lowering& l, Operation op) {
  Contraction all = reduction(l, op);
  all.kept = all.factors[0];
  for (const int64_t dimension : op.attr("reduction_dims").integers()) {
    std::erase(all.kept, static_cast<size_t>(dimension));
  }
  return all;
}

Contraction outerProduct(Lowering& l, Operation op) {
  const Shape& shape = l.resultType(op).shape;
  const Dimensions right = shape.size() == 2 ? Dimensions{1} : Dimensions{};
  return {shape, firstDimensions(shape.size()), {Dimensions{0}, right}};
}

Contraction contract(Lowering& l, Operation op) {
  Shape space(op.attr("iterator_types").elements().size(), 0);
  std::vector<Dimensions> maps;
  for (const Attr map : op.attr("indexing_maps").elements()) {
    const Shape& shape = l.operandType(op, maps.size()).shape;
    Dimensions& dimensions = maps.emplace_back();
    for (const AffineExpr expr : map.map().results) {
      const int64_t size = shape[dimensions.size()];
      dimensions.push_back(static_cast<size_t>(expr.number()));
      const int64_t known = std::exchange(space[dimensions.back()], size);
      if (known != 0 && known != size) {
        fail(l.loc, "the operands disagree on the size of dimension {}", dimensions.back());
      }
    }
  }
  std::ranges::replace(space, 0, 1);
  return {space, maps[2], {maps[0], maps[1]}};
}

// A factor, or an element of it, is first widened to the scalar type of the result.
Id promoted(Lowering& l, Id value, const TypeInfo& from, Id scalar) {
  const Id type = withScalar(l.m, l.typeOf(value), scalar);
  if (type == l.typeOf(value)) return value;
  const Sign sign = from.scalar->isUnsigned ? Sign::Unsigned : Sign::Signed;
  if (!isFloat(l.m, l.typeOf(value))) {
    return isFloat(l.m, type) ? l.intToFloat(value, type, sign) : l.intCast(value, type, sign);
  }
  if (!isFloat(l.m, type)) fail(l.loc, "a contraction of floats cannot give integers");
  return l.floatCast(value, type);
}

template <Contraction (*Describe)(Lowering&, Operation)>
Id unrolled(Lowering& l, Operation op) {
  const Contraction c = Describe(l, op);
  const Combine kind = combiningKind(op.attr("kind"));
  const Dimensions reduced = c.reduced();
  Point point(c.space.size());
  const auto slice = [&](Id vector, const Dimensions& dimensions) {
    const Shape shape = c.shapeOf(dimensions);
    return rearrange(l, vector, c.shapeOf(c.kept), [&](const Point& inResult) {
      for (size_t i = 0; i < inResult.size(); ++i) point[c.kept[i]] = inResult[i];
      return laneAt(shape, point, dimensions);
    });
  };
  std::vector<Id> factors = l.operands(op, 0, c.factors.size());
  for (size_t i = 0; i < factors.size(); ++i) {
    factors[i] = promoted(l, factors[i], l.operandType(op, i), l.resultType(op).scalar->value);
  }
  Id total = factors.size() < op.operandCount() ? l.operand(op, factors.size()) : Id{};
  const Id mask = enclosingMask(l, op);
  forEachPoint(c.shapeOf(reduced), [&](const Point& step) {
    for (size_t i = 0; i < step.size(); ++i) point[reduced[i]] = step[i];
    Id term = slice(factors[0], c.factors[0]);
    if (factors.size() == 2) {
      term = expand::combine(l, Combine::Mul, term, slice(factors[1], c.factors[1]));
    }
    if (total) term = expand::combine(l, kind, total, term);
    if (mask) {
      const Id isActive = slice(mask, firstDimensions(c.space.size()));
      term =
          l.select(isActive, term, total ? total : expand::identityOf(l.m, kind, l.typeOf(term)));
    }
    total = term;
  });
  return total;
}

// The same steps in the same order, for one element of the result after another.
class LoopedContraction {
 public:
  LoopedContraction(Lowering& l, Operation op, Contraction c)
      : l_(l), op_(op), c_(std::move(c)), kind_(combiningKind(op.attr("kind"))) {
    for (size_t i = 0; i < op.operandCount(); ++i) {
      const Elements& given = elementsOf(l, op, i);
      const bool isReused = i < c_.factors.size() && c_.factors[i].size() < c_.space.size();
      operands_.push_back(isReused && given.cost > kMaxReusedCost
                              ? &evaluated(l, l.operandType(op, i), given)
                              : &given);
    }
    mask_ = enclosingMaskElements(l, op);
  }

  Id resultAt(const Indices& inResult) {
    const TypeInfo& result = *l_.resultType(op_).scalar;
    const Id type = l_.module.types.widened(result).value;
    const size_t factors = c_.factors.size();
    const Dimensions reduced = c_.reduced();
    Indices point(c_.space.size());
    for (size_t i = 0; i < c_.kept.size(); ++i) point[c_.kept[i]] = inResult[i];
    const auto addTerm = [&](const Indices& step, Id sofar) {
      for (size_t i = 0; i < step.size(); ++i) point[reduced[i]] = step[i];
      Id term = element(0, pick(point, c_.factors[0]), type);
      if (factors == 2) {
        term =
            expand::combine(l_, Combine::Mul, term, element(1, pick(point, c_.factors[1]), type));
      }
      term = expand::combine(l_, kind_, sofar, term);
      return mask_ ? l_.select(mask_->at(point), term, sofar) : term;
    };
    const Id first = factors < operands_.size() ? element(factors, inResult, type)
                                                : expand::identityOf(l_.m, kind_, type);
    return roundFromF32(l_, result, foldOver(l_, c_.shapeOf(reduced), first, addTerm));
  }

 private:
  // A factor whose elements cost more is computed once, and not for each of their uses.
  static constexpr uint32_t kMaxReusedCost = 4;

  Id element(size_t operand, const Indices& point, Id type) {
    const TypeInfo& from = l_.operandType(op_, operand);
    return promoted(l_, widenToF32(l_, from, operands_[operand]->at(point)), from, type);
  }

  Lowering& l_;
  Operation op_;
  Contraction c_;
  Combine kind_;
  std::vector<const Elements*> operands_;
  const Elements* mask_ = nullptr;
};

template <Contraction (*Describe)(Lowering&, Operation)>
Id looped(Lowering& l, Operation op) {
  LoopedContraction contraction(l, op, Describe(l, op));
  const TypeInfo& result = l.resultType(op);
  if (result.lanes == 1) {
    return l.bind(op.result(), contraction.resultAt(Indices(result.shape.size(), l.index(0))));
  }
  const Elements each{[&](const Indices& point) { return contraction.resultAt(point); }, 0};
  return bindElements(l, op, evaluated(l, result, each));
}

// An inclusive scan ignores the initial value. The second result is the last slice of the first.
Id scan(Lowering& l, Operation op) {
  const Shape& shape = l.operandType(op).shape;
  const int64_t dimension = op.attr("reduction_dim").integer();
  if (dimension < 0) fail(l.loc, "the dimension of a scan cannot be negative");
  const Combine kind = combiningKind(op.attr("kind"));
  const bool isInclusive = op.attr("inclusive").integer() != 0;
  const auto length = static_cast<size_t>(shape[dimension]);
  const auto stride =
      static_cast<size_t>(laneCountOf(Shape(shape.begin() + dimension + 1, shape.end())));

  const std::vector<Id> inputs = lanesOf(l, l.operand(op));
  std::vector<Id> totals = lanesOf(l, l.operand(op, 1)), outputs(inputs.size());
  for (size_t lane = 0; lane < inputs.size(); ++lane) {
    Id& total = totals[lane / (stride * length) * stride + lane % stride];
    if (lane / stride % length != 0) {
      total = expand::combine(l, kind, total, inputs[isInclusive ? lane : lane - stride]);
    } else if (isInclusive) {
      total = inputs[lane];
    }
    outputs[lane] = total;
  }
  return l.bindResults(op, {fromLanes(l, outputs), fromLanes(l, totals)});
}

constexpr OpRule kRules[] = {
    {"vector.fma", lowerToCall<ClOp::fma>},
    {"vector.reduction", unrolled<reduction>},
    {"vector.multi_reduction", unrolled<multiReduction>},
    {"vector.outerproduct", unrolled<outerProduct>},
    {"vector.contract", unrolled<contract>},
    {"vector.scan", scan},
};

constexpr OpRule kLargeRules[] = {
    {"vector.reduction", looped<reduction>},
    {"vector.multi_reduction", looped<multiReduction>},
    {"vector.outerproduct", looped<outerProduct>},
    {"vector.contract", looped<contract>},
};

}  // namespace

Rules vectorReduceRules() { return kRules; }
Rules largeReduceRules() { return kLargeRules; }

}  // namespace spirula::from_mlir
