#include "from_mlir/ops/large_vectors.h"

#include <algorithm>
#include <span>
#include <utility>

#include "from_mlir/lowering/join.h"
#include "from_mlir/memrefs/access.h"
#include "from_mlir/types/small_floats.h"

namespace spirula::from_mlir {
namespace {

// Each use of an element computes it anew, so costlier ones are kept.
constexpr uint32_t kMaxCost = 32, kCostOfMath = 4;
constexpr uint32_t kMaxFlatLanes = 4096;

const OpRule* findLargeRule(Lowering& l, Operation op) {
  for (size_t i = 0; i < op.operandCount(); ++i) {
    const TypeInfo* contents = l.operandType(op, i).contents;
    if (contents != nullptr && contents->kind == TypeKind::Vector) return nullptr;
  }
  for (const Rules rules : {largeMemoryRules(), largeReduceRules(), largeShapeRules()}) {
    const auto found = std::ranges::find(rules, op.name(), &OpRule::name);
    if (found != rules.end()) return &*found;
  }
  return nullptr;
}

bool isElementwise(Lowering& l, Operation op) {
  const std::string_view name = op.name();
  if (!name.starts_with("arith.") && !name.starts_with("math.") && name != "vector.fma")
    return false;
  for (size_t i = 0; i < op.operandCount(); ++i) {
    const TypeInfo& type = l.operandType(op, i);
    if (type.kind == TypeKind::Vector && type.shape != l.resultType(op).shape) return false;
  }
  return op.operandCount() != 0;
}

// Runs `lower` while the op's operands stand for other values.
void withOperands(Lowering& l, Operation op, const Values& others, FunctionRef<void()> lower) {
  const Values own = l.values(op);
  for (size_t i = 0; i < own.size(); ++i) l.bind(op.operand(i), others[i]);
  lower();
  for (size_t i = 0; i < own.size(); ++i) l.bind(op.operand(i), own[i]);
}

// The op's usual rule, on one element of each operand.
Id lowerForElement(Lowering& l, Operation op, const Values& operands, size_t result) {
  const Loc loc = l.loc;
  const Id line = l.line;
  Values whole;
  whole.reserve(op.resultCount());
  for (size_t i = 0; i < op.resultCount(); ++i) whole.push_back(l.lookUp(op.result(i)));
  const bool widened = std::exchange(l.widensSmallFloats, false);
  l.seesOneElement = true;
  withOperands(l, op, operands, [&] { l.lower(op); });
  l.seesOneElement = false;
  l.widensSmallFloats = widened;
  const Id element = l.lookUp(op.result(result)).id;
  l.bindResults(op, whole);
  l.loc = loc;
  l.line = line;
  return element;
}

void lowerElementwise(Lowering& l, Operation op) {
  std::vector<const Elements*> operands;
  operands.reserve(op.operandCount());
  uint32_t cost = op.name().starts_with("math.") ? kCostOfMath : 1;
  for (size_t i = 0; i < op.operandCount(); ++i) {
    operands.push_back(&elementsOf(l, op, i));
    cost += operands.back()->cost;
  }
  for (size_t result = 0; result < op.resultCount(); ++result) {
    const auto at = [&l, op, operands, result](const Indices& point) {
      Values scalars;
      scalars.reserve(operands.size());
      for (const Elements* operand : operands) scalars.emplace_back(operand->at(point));
      return lowerForElement(l, op, scalars, result);
    };
    bindElements(l, op, {at, cost}, result);
  }
}

// For the loops whose headers are among the blocks from `first` on. The arrays are too large for
// registers, so unrolling would only make more code.
void keepRolled(Lowering& l, size_t first) {
  for (Block& block : std::span(l.function().blocks).subspan(first)) {
    if (block.insts.empty() || l.m.opOf(block.insts.front()) != Op::Phi) continue;
    block.loopHint = l.m.create(Op::LoopHint, {}, {LoopControl::DontUnroll}, l.loc);
  }
}

void lowerFlat(Lowering& l, Operation op, const OpRule& rule) {
  Values operands = l.values(op);
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].elements) operands[i] = flatten(l, l.operandType(op, i), operands[i]);
  }
  withOperands(l, op, operands, [&] {
    if (computesWithSmallFloats(l, op)) return lowerInF32(l, op, rule);
    if (const Id result = rule.lower(l, op)) l.bind(op.result(), result);
  });
}

}  // namespace

bool hasLargeVector(Lowering& l, Operation op) {
  // Regions and calls take large vectors as they are.
  if (l.seesOneElement || op.regionCount() != 0 || op.name().starts_with("func.call")) return false;
  for (size_t i = 0; i < op.operandCount(); ++i) {
    if (l.operandType(op, i).isLargeVector()) return true;
  }
  for (size_t i = 0; i < op.resultCount(); ++i) {
    if (l.resultType(op, i).isLargeVector()) return true;
  }
  return op.parent().name() == "vector.mask" && l.operandType(op.parent()).isLargeVector();
}

void lowerWithLargeVectors(Lowering& l, Operation op, const OpRule& rule) {
  if (const OpRule* large = findLargeRule(l, op)) {
    large->lower(l, op);
  } else if (isElementwise(l, op)) {
    lowerElementwise(l, op);
  } else {
    lowerFlat(l, op, rule);
  }
}

const Elements& elementsOf(Lowering& l, const TypeInfo& type, Lowered value) {
  if (value.elements) return *value.elements;
  const Op op = l.m.opOf(value.id);
  if (type.lanes == 1 || op == Op::Undef || splatBits(l.m, value.id)) {
    return *l.keep(Elements{[each = laneOf(l, value.id, 0)](const Indices&) { return each; }, 0});
  }
  const Id array = newArray(l, type);
  storeLanes(l, {type.scalar, array, l.index(0)}, value.id);
  return elementsIn(l, type, array);
}

const Elements* enclosingMaskElements(Lowering& l, Operation op) {
  return op.parent().name() == "vector.mask" ? &elementsOf(l, op.parent()) : nullptr;
}

Id flatten(Lowering& l, const TypeInfo& type, Lowered value) {
  if (!value.elements) return value.id;
  if (type.lanes > kMaxFlatLanes) {
    fail(l.loc, "this needs all of '{}' at once, which takes {} elements at most; work on slices",
         type.source.text(), kMaxFlatLanes);
  }
  std::vector<Id> lanes;
  lanes.reserve(type.lanes);
  Indices indices(type.shape.size());
  forEachPoint(type.shape, [&](const Point& point) {
    for (size_t i = 0; i < point.size(); ++i) indices[i] = l.index(point[i]);
    lanes.push_back(value.elements->at(indices));
  });
  return fromLanes(l, lanes);
}

Id bindElements(Lowering& l, Operation op, Elements elements, size_t result) {
  const TypeInfo& type = l.resultType(op, result);
  if (!type.isLargeVector()) return l.bind(op.result(result), flatten(l, type, &elements));
  return l.bind(op.result(result), elements.cost > kMaxCost ? &evaluated(l, type, elements)
                                                            : l.keep(std::move(elements)));
}

Elements selectElements(Lowering& l, const Elements& condition, const Elements& ifTrue,
                        const Elements& ifFalse) {
  const auto at = [&l, &condition, &ifTrue, &ifFalse](const Indices& point) {
    const Id which = condition.at(point);
    const Id first = ifTrue.at(point);
    return l.select(which, first, ifFalse.at(point));
  };
  return {at, 1 + condition.cost + ifTrue.cost + ifFalse.cost};
}

Id newArray(Lowering& l, const TypeInfo& type) {
  const Units units = unitsFor(l.m, *type.scalar, type.lanes);
  return l.localVariable(arrayType(l.m, units.type, units.length));
}

const Elements& elementsIn(Lowering& l, const TypeInfo& type, Id array) {
  const auto at = [&l, &type, array](const Indices& point) {
    return loadElement(l, {type.scalar, array, rowMajorIndex(l, type.shape, point)});
  };
  return *l.keep(Elements{at, 1});
}

void storeElements(Lowering& l, const TypeInfo& type, Id array, const Elements& elements) {
  foldOver(l, type.shape, {}, [&](const Indices& point, Id) {
    const Id element = elements.at(point);
    storeLanes(l, {type.scalar, array, rowMajorIndex(l, type.shape, point)}, element);
    return Id{};
  });
}

const Elements& evaluated(Lowering& l, const TypeInfo& type, const Elements& elements) {
  const Id array = newArray(l, type);
  storeElements(l, type, array, elements);
  return elementsIn(l, type, array);
}

Id foldOver(Lowering& l, const Shape& shape, Id first,
            FunctionRef<Id(const Indices& point, Id sofar)> step) {
  Indices upper;
  for (const int64_t size : shape) {
    if (size != 1) upper.push_back(l.index(size));
  }
  const Indices lower(upper.size(), l.index(0)), steps(upper.size(), l.index(1));
  const size_t before = l.function().blocks.size();
  const auto carrying = [](Id value) { return value ? Values{value} : Values{}; };
  const auto body = [&](const Values& counters, const Values& carried) {
    keepRolled(l, before);
    Indices point;
    point.reserve(shape.size());
    auto counter = counters.begin();
    for (const int64_t size : shape) point.push_back(size == 1 ? l.index(0) : counter++->id);
    return carrying(step(point, first ? carried[0].id : Id{}));
  };
  const Values last = loopNest(l, lower, upper, steps, Types(first ? 1 : 0), carrying(first), body);
  return first ? last[0].id : Id{};
}

Id rowMajorIndex(Lowering& l, const Shape& shape, const Indices& point) {
  Id index = l.index(0);
  for (size_t i = 0; i < shape.size(); ++i) {
    index = l.add(l.multiply(index, l.index(shape[i])), point[i]);
  }
  return index;
}

Indices pick(const Indices& point, const std::vector<size_t>& dimensions) {
  Indices picked;
  picked.reserve(dimensions.size());
  for (const size_t dimension : dimensions) picked.push_back(point[dimension]);
  return picked;
}

}  // namespace spirula::from_mlir
