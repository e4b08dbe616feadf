// Reductions, products and scans. Each step works on a whole vector of the result's shape, and the
// legaliser splits those.
#include <algorithm>
#include <numeric>
#include <utility>

#include "from_mlir/ops/rules.h"
#include "from_mlir/types/lanes.h"

namespace spirula::from_mlir {
namespace {

using Dimensions = std::vector<size_t>;
using expand::Combine;

constexpr double kMaxSteps = 1 << 20;

Dimensions firstDimensions(size_t count) {
  Dimensions dimensions(count);
  std::iota(dimensions.begin(), dimensions.end(), size_t{0});
  return dimensions;
}

// A vector, and the dimensions of the iteration space that index it.
struct Factor {
  Id value;
  Dimensions dimensions;
};

// Combines the product of the factors, at each point of `space`, into the accumulator.
class Contraction {
 public:
  Contraction(Lowering& l, Shape space, const Dimensions& kept)
      : l_(l), space_(std::move(space)), kept_(kept), point_(space_.size()) {
    if (std::accumulate(space_.begin(), space_.end(), 1.0, std::multiplies<double>{}) > kMaxSteps) {
      fail(l.loc, "this would unroll to more than {} steps; tile the computation", kMaxSteps);
    }
    for (size_t i = 0; i < space_.size(); ++i) {
      if (std::ranges::count(kept, i) == 0) reduced_.push_back(i);
    }
  }

  // `total` and `mask` may be none. The mask has the shape of the space.
  Id run(Combine kind, ListRef<Factor> factors, Id total, Id mask) {
    forEachPoint(shapeOf(reduced_), [&](const Point& step) {
      for (size_t i = 0; i < step.size(); ++i) point_[reduced_[i]] = step[i];
      Id term = slice(factors[0]);
      if (factors.size() == 2) term = expand::combine(l_, Combine::Mul, term, slice(factors[1]));
      if (total) term = expand::combine(l_, kind, total, term);
      if (mask) {
        const Id isActive = slice({mask, firstDimensions(space_.size())});
        term = l_.select(isActive, term,
                         total ? total : expand::identityOf(l_.m, kind, l_.typeOf(term)));
      }
      total = term;
    });
    return total;
  }

 private:
  Shape shapeOf(const Dimensions& dimensions) const {
    Shape shape;
    for (const size_t dimension : dimensions) shape.push_back(space_[dimension]);
    return shape;
  }

  Id slice(const Factor& factor) {
    const Shape shape = shapeOf(factor.dimensions);
    return rearrange(l_, factor.value, shapeOf(kept_), [&](const Point& inResult) {
      for (size_t i = 0; i < inResult.size(); ++i) point_[kept_[i]] = inResult[i];
      return laneAt(shape, point_, factor.dimensions);
    });
  }

  Lowering& l_;
  Shape space_;
  Dimensions kept_, reduced_;
  Point point_;
};

Id optionalOperand(Lowering& l, Operation op, size_t index) {
  return index < op.operandCount() ? l.operand(op, index) : Id{};
}

Id reduce(Lowering& l, Operation op, const Dimensions& kept) {
  const Shape& shape = l.operandType(op).shape;
  return Contraction(l, shape, kept)
      .run(combiningKind(op.attr("kind")), {{l.operand(op), firstDimensions(shape.size())}},
           optionalOperand(l, op, 1), enclosingMask(l, op));
}

Id reduction(Lowering& l, Operation op) { return reduce(l, op, {}); }

Id multiReduction(Lowering& l, Operation op) {
  Dimensions kept = firstDimensions(l.operandType(op).shape.size());
  for (const int64_t dimension : op.attr("reduction_dims").integers()) {
    std::erase(kept, static_cast<size_t>(dimension));
  }
  return reduce(l, op, kept);
}

Id outerProduct(Lowering& l, Operation op) {
  const Shape& shape = l.resultType(op).shape;
  const Factor left{l.operand(op, 0), {0}};
  const Factor right{l.operand(op, 1), shape.size() == 2 ? Dimensions{1} : Dimensions{}};
  return Contraction(l, shape, firstDimensions(shape.size()))
      .run(combiningKind(op.attr("kind")), {left, right}, optionalOperand(l, op, 2),
           enclosingMask(l, op));
}

// The operands of a contraction are first widened to its result's type.
Id promoted(Lowering& l, Operation op, size_t index) {
  const TypeInfo& from = l.operandType(op, index);
  const Id value = l.operand(op, index),
           type = withScalar(l.m, from.value, l.resultType(op).scalar->value);
  const Sign sign = from.scalar->isUnsigned ? Sign::Unsigned : Sign::Signed;
  if (!isFloat(l.m, from.value)) {
    return isFloat(l.m, type) ? l.intToFloat(value, type, sign) : l.intCast(value, type, sign);
  }
  if (!isFloat(l.m, type)) fail(l.loc, "a contraction of floats cannot give integers");
  return l.floatCast(value, type);
}

Id contract(Lowering& l, Operation op) {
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
  return Contraction(l, space, maps[2])
      .run(combiningKind(op.attr("kind")),
           {{promoted(l, op, 0), maps[0]}, {promoted(l, op, 1), maps[1]}}, l.operand(op, 2),
           enclosingMask(l, op));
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
    {"vector.reduction", reduction},
    {"vector.multi_reduction", multiReduction},
    {"vector.outerproduct", outerProduct},
    {"vector.contract", contract},
    {"vector.scan", scan},
};

}  // namespace

Rules vectorReduceRules() { return kRules; }

}  // namespace spirula::from_mlir
