#include "from_mlir/lowering/join.h"

#include <algorithm>

#include "from_mlir/memrefs/descriptors.h"
#include "from_mlir/ops/large_vectors.h"
#include "ir/views.h"

namespace spirula::from_mlir {

Types resultTypes(Lowering& l, Operation op) {
  Types types(op.resultCount());
  for (size_t i = 0; i < types.size(); ++i) types[i] = &l.resultType(op, i);
  return types;
}

Types argumentTypes(Lowering& l, SourceBlock block) {
  Types types(block.argumentCount());
  for (size_t i = 0; i < types.size(); ++i) types[i] = &l.convert(block.argument(i).type());
  return types;
}

bool Join::takesLargeVector() const {
  return l_.module.types.hasLargeVectors() && std::ranges::any_of(types_, [](const TypeInfo* type) {
           return type && type->isLargeVector();
         });
}

void Join::copyLargeVectors(const Values& values) {
  arrays_.resize(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    if (!isLarge(i)) continue;
    if (!arrays_[i]) arrays_[i] = newArray(l_, *types_[i]);
    storeElements(l_, *types_[i], arrays_[i], elementsOf(l_, *types_[i], values[i]));
  }
}

Id Join::arrive(const Values& values) {
  assert(values.size() == types_.size());
  if (takesLargeVector()) copyLargeVectors(values);
  Edge edge{l_.blockIndex(), {}};
  edge.fields.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    if (!types_[i]) {
      edge.fields.push_back(values[i].id);
      continue;
    }
    if (isLarge(i)) continue;
    appendFields(l_, *types_[i], values[i], edge.fields);
    if (values[i].memref) allocation_ = std::max(allocation_, values[i].memref->allocation);
  }
  if (firstIdInLoop_ != 0 && allocation_.raw >= firstIdInLoop_) {
    fail(l_.loc, "memory allocated in a loop cannot live on into the next iteration; {}",
         "allocate it before the loop");
  }
  edges_.push_back(std::move(edge));
  return label_;
}

void Join::unifyStorage(size_t field) {
  const Id type = l_.typeOf(edges_[0].fields[field]);
  const auto agrees = [&](const Edge& edge) { return l_.typeOf(edge.fields[field]) == type; };
  if (std::ranges::all_of(edges_, agrees)) return;
  for (Edge& edge : edges_) {
    edge.fields[field] = genericCast(l_, edge.fields[field]);
    std::vector<Id>& insts = l_.function().blocks[edge.block].insts;
    insts.insert(insts.end() - 1, edge.fields[field]);
  }
}

Values Join::open(bool isLoop) {
  l_.startBlock(label_);
  Values values;
  if (edges_.empty()) {
    l_.hasUnreachableBlocks = true;
    for (const TypeInfo* type : types_) values.push_back(poison(l_, *type));
    return values;
  }
  std::vector<Id> fields = edges_[0].fields;
  phis_.resize(fields.size());
  for (size_t i = 0; i < fields.size(); ++i) {
    const auto agrees = [&](const Edge& edge) { return edge.fields[i] == fields[i]; };
    if (!isLoop && std::ranges::all_of(edges_, agrees)) continue;
    unifyStorage(i);
    fields[i] = phis_[i] = l_.emit(Op::Phi, l_.typeOf(edges_[0].fields[i]), {});
  }
  std::span<const Id> rest = fields;
  for (const TypeInfo* type : types_) {
    if (isLarge(values.size())) {
      // The next edge to a loop's header writes the array while it reads these elements.
      const Elements& arrived = elementsIn(l_, *type, arrays_[values.size()]);
      values.emplace_back(isLoop ? &evaluated(l_, *type, arrived) : &arrived);
      continue;
    }
    values.push_back(type ? takeFields(l_, *type, rest, allocation_) : rest.front());
    if (!type) rest = rest.subspan(1);
  }
  return values;
}

Values Join::start() {
  Values values = open(false);
  finish();
  return values;
}

Values Join::startLoop() {
  firstIdInLoop_ = l_.m.bound();
  return open(true);
}

void Join::finish() {
  std::vector<Operand> pairs;
  for (size_t i = 0; i < phis_.size(); ++i) {
    if (!phis_[i]) continue;
    const Id type = l_.typeOf(phis_[i]);
    pairs.clear();
    for (const Edge& edge : edges_) {
      if (l_.typeOf(edge.fields[i]) != type) {
        fail(l_.loc, "a memref that a loop carries must stay in one kind of memory, not {} and {}",
             spec::nameOf(storageOf(l_.m, type)),
             spec::nameOf(storageOf(l_.m, l_.typeOf(edge.fields[i]))));
      }
      pairs.insert(pairs.end(), {edge.fields[i], l_.function().blocks[edge.block].label});
    }
    l_.m.define(phis_[i], Op::Phi, type, pairs);
  }
}

Values countedLoop(Lowering& l, const LoopBounds& bounds, const Types& types, const Values& initial,
                   FunctionRef<Values(Id counter, Values carried)> body) {
  Types headerTypes = types;
  headerTypes.push_back(nullptr);
  Join header(l, std::move(headerTypes));
  Values state = initial;
  state.emplace_back(bounds.lower);
  header.jump(state);

  state = header.startLoop();
  const Id counter = state.back().id;
  state.pop_back();
  const Id inside = l.newLabel(), after = l.newLabel();
  const Op less = bounds.sign == Sign::Signed ? Op::SLessThan : Op::ULessThan;
  l.branchIf(l.compare(less, counter, bounds.upper), inside, after);

  l.startBlock(inside);
  Values next = body(counter, state);
  Id advanced = l.binary(Op::IAdd, counter, bounds.step);
  if (bounds.mayWrap) {
    const Id left = l.binary(Op::ISub, bounds.upper, counter);
    advanced = l.select(l.compare(Op::UGreaterThan, left, bounds.step), advanced, bounds.upper);
  }
  next.emplace_back(advanced);
  header.jump(next);
  header.finish();
  l.startBlock(after);
  return state;
}

Values loopNest(Lowering& l, Ids lower, Ids upper, Ids steps, const Types& types,
                const Values& initial,
                FunctionRef<Values(const Values& counters, Values carried)> body) {
  constexpr size_t kMaxDimensions = 64;
  if (lower.size() > kMaxDimensions || upper.size() != lower.size() ||
      steps.size() != lower.size()) {
    fail(l.loc, "a loop has at most {} dimensions, each with two bounds and a step",
         kMaxDimensions);
  }
  Values counters;
  const auto nest = [&](const auto& self, const Values& carried) -> Values {
    const size_t depth = counters.size();
    if (depth == lower.size()) return body(counters, carried);
    const LoopBounds bounds{lower[depth], upper[depth], steps[depth]};
    return countedLoop(l, bounds, types, carried, [&](Id counter, Values inner) {
      counters.emplace_back(counter);
      inner = self(self, inner);
      counters.pop_back();
      return inner;
    });
  };
  return nest(nest, initial);
}

Id lowerCountedLoop(Lowering& l, Operation op, const LoopBounds& bounds, size_t firstInitial) {
  const auto iteration = [&](Id counter, Values carried) {
    carried.insert(carried.begin(), counter);
    return l.lowerBody(op.region(), carried);
  };
  return l.bindResults(
      op, countedLoop(l, bounds, resultTypes(l, op), l.values(op, firstInitial), iteration));
}

Id lowerConditional(Lowering& l, Operation op, Id condition) {
  if (!op.region(0)) fail(l.loc, "'{}' has no body", op.name());
  Join after(l, resultTypes(l, op));
  const Id thenLabel = l.newLabel();
  const Id elseLabel = op.region(1) ? l.newLabel() : after.arrive({});
  l.branchIf(condition, thenLabel, elseLabel);
  l.startBlock(thenLabel);
  after.jump(l.lowerBody(op.region(0)));
  if (op.region(1)) {
    l.startBlock(elseLabel);
    after.jump(l.lowerBody(op.region(1)));
  }
  return l.bindResults(op, after.start());
}

void appendCase(Module& m, std::vector<Operand>& operands, int64_t value, Id label) {
  const uint32_t width = bitWidth(m, m.typeOf(operands[view::Switch::kSelector].id()));
  const uint64_t bits = static_cast<uint64_t>(value) & lowBits(width);
  operands.insert(operands.end(),
                  {static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32), label});
}

}  // namespace spirula::from_mlir
