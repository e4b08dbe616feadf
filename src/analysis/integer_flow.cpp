#include "analysis/integer_flow.h"

#include <algorithm>
#include <bit>

#include "analysis/dominators.h"
#include "analysis/effects.h"
#include "ir/constants.h"
#include "ir/rewriter.h"
#include "ir/types.h"
#include "ir/views.h"

namespace spirula {
namespace {

// Finding a predecessor's operand takes a search.
constexpr uint32_t kMaxPhiOperands = 16;
constexpr int kMaxConditionDepth = 3;
// After this many sweeps, a phi that still grows is unknown. After twice as many, all are.
constexpr int kPatientSweeps = 6;
// Far above what any device allows.
constexpr int64_t kMaxWorkgroupSize = 1 << 16;

bool covers(const IntegerFacts& wider, const IntegerFacts& facts) {
  return facts.isWithin(wider.low, wider.high) && (facts.possibleBits & ~wider.possibleBits) == 0;
}

// A bound that must move goes to the next one at which a value stops fitting in a word.
IntegerFacts widened(const IntegerFacts& known, const IntegerFacts& more) {
  int64_t low = known.low, high = known.high;
  if (more.low < low) low = more.low >= 0 ? 0 : more.low >= INT32_MIN ? INT32_MIN : INT64_MIN;
  if (more.high > high) {
    high = more.high <= INT32_MAX ? INT32_MAX : more.high <= UINT32_MAX ? UINT32_MAX : INT64_MAX;
  }
  IntegerFacts facts = IntegerFacts::between(low, high);
  const uint64_t bits = known.possibleBits | more.possibleBits;
  facts.possibleBits &= ~lowBits(static_cast<unsigned>(std::countr_zero(bits)));
  facts.possibleBits |= bits;
  return facts;
}

// The axis, if the value is that built-in along a known one.
std::optional<uint64_t> axisOf(const Module& m, Id value, BuiltIn builtIn) {
  if (m.opOf(value) != Op::ReadBuiltIn) return std::nullopt;
  const view::ReadBuiltIn read{m[value]};
  return read.builtIn == builtIn && read.component ? constantBits(m, read.component) : std::nullopt;
}

// The axis, if the operation multiplies that built-in by the workgroup's size along it.
std::optional<uint64_t> axisOfProduct(const Module& m, const IntegerOperation& operation,
                                      BuiltIn builtIn) {
  if (operation.op != IntegerOp::Multiply) return std::nullopt;
  for (const auto& [groups, size] :
       {std::pair(operation.left, operation.right), std::pair(operation.right, operation.left)}) {
    const std::optional<uint64_t> axis = axisOf(m, groups, builtIn);
    if (axis && axis == axisOf(m, size, BuiltIn::WorkgroupSize)) return axis;
  }
  return std::nullopt;
}

}  // namespace

FunctionIntegerFacts::FunctionIntegerFacts(const Module& m, LaunchSize launch)
    : m_(m), launch_(launch), numbers_(m.bound()) {
  for (const Id type : m.types()) {
    if (isInt(m, type) && bitWidth(m, type) == 64) tracked_.insert(type);
  }
  for (const Id id : m.executionModes) {
    const view::Mode mode{m[id]};
    if (mode.mode != ExecutionMode::LocalSize) continue;
    std::ranges::transform(mode.parameters.first(3), workgroupSizes_[mode.function].begin(),
                           [](Operand extent) { return std::max(extent.word, 1U); });
  }
}

void FunctionIntegerFacts::analyze(const Function& function) {
  firstNumber_ += static_cast<uint32_t>(nodes_.size());
  nodes_.clear();
  backEdges_.clear();
  workgroupSize_ = workgroupSizeOf(function);
  addNodes(function);
  sweep();
  for (int sweeps = 1; widenPhis(sweeps >= kPatientSweeps); ++sweeps) {
    if (sweeps == 2 * kPatientSweeps) {
      for (const BackEdge& edge : backEdges_) nodes_[edge.phi] = {};
    }
    sweep();
  }
}

IntegerFacts FunctionIntegerFacts::of(Id value) const {
  const std::optional<Index> node = find(value);
  return node ? nodes_[*node].facts : integerFactsOf(m_, value);
}

std::pair<IntegerFacts, IntegerFacts> FunctionIntegerFacts::ofOperands(Id inst) const {
  const std::optional<Index> index = find(inst);
  if (!index) return {};
  const Node& node = nodes_[*index];
  if (node.kind != Kind::Operation && node.kind != Kind::Comparison) return {};
  return {nodes_[node.left].facts, nodes_[node.right].facts};
}

std::optional<FunctionIntegerFacts::Index> FunctionIntegerFacts::find(Id value) const {
  const uint32_t number = numbers_.get(value);
  return number < firstNumber_ ? std::nullopt : std::optional(number - firstNumber_);
}

FunctionIntegerFacts::Index FunctionIntegerFacts::add(const Node& node) {
  nodes_.push_back(node);
  return static_cast<Index>(nodes_.size() - 1);
}

FunctionIntegerFacts::Index FunctionIntegerFacts::nodeOf(Id value) {
  if (const std::optional<Index> known = find(value)) return *known;
  const Index node = add({.facts = integerFactsOf(m_, value)});
  bind(value, node);
  return node;
}

FunctionIntegerFacts::Index FunctionIntegerFacts::either(Index left, Index right) {
  return add({.kind = Kind::Operation, .op = IntegerOp::Either, .left = left, .right = right});
}

// The nodes.

void FunctionIntegerFacts::addNodes(const Function& function) {
  const Cfg cfg(m_, function);
  const Dominators dominators(cfg);
  std::vector<uint32_t> conditionsIn(cfg.size());
  for (const BlockIndex index : dominators.preorder()) {
    const Block& block = function.blocks[index];
    const BlockIndex parent = dominators.parent(index);
    if (parent != kNoBlock) {
      forgetSince(conditionsIn[parent]);
      const auto keepsConditions = [&](BlockIndex from) {
        return from == parent || dominators.dominates(index, from);
      };
      if (std::ranges::all_of(cfg.predecessors(index), keepsConditions))
        assumeEdge(function.blocks[parent], block.label);
    }
    conditionsIn[index] = static_cast<uint32_t>(shadowed_.size());
    for (const Id id : block.insts) addInstruction(id);
    for (const BlockIndex next : cfg.successors(index)) {
      addPhiOperands(block, function.blocks[next],
                     dominators.preorderOf(next) <= dominators.preorderOf(index));
    }
  }
  forgetSince(0);
}

void FunctionIntegerFacts::addInstruction(Id id) {
  const Inst& inst = m_[id];
  const auto addBinary = [&](Kind kind, const IntegerOperation& operation) {
    const Index left = nodeOf(operation.left), right = nodeOf(operation.right);
    bind(id, add({.kind = kind, .op = operation.op, .left = left, .right = right}));
  };
  if (!isTracked(inst.type)) {
    if (!isIntegerComparison(inst.op)) return;
    const view::Binary operands{inst};
    if (!isTracked(m_.typeOf(operands.left))) return;
    return addBinary(Kind::Comparison, {IntegerOp::Other, operands.left, operands.right});
  }
  if (inst.annotations && hasBindingDecoration(m_, inst)) return bind(id, add({}));
  if (inst.op == Op::Phi) {
    // Up to here, its node is what the earlier predecessors pass.
    const std::optional<Index> first = find(id);
    bind(id, first ? add({.kind = Kind::Phi, .left = *first}) : add({}));
  } else if (inst.op == Op::ReadBuiltIn) {
    bind(id, add({.facts = ofBuiltIn(inst)}));
  } else if (inst.op == Op::CompositeConstruct) {
    Index all = nodeOf(inst.operands().front().id());
    for (const Operand part : inst.operands().subspan(1)) all = either(all, nodeOf(part.id()));
    bind(id, all);
  } else if (const IntegerOperation operation = decodeIntegerOperation(m_, inst);
             isLaunchPosition(operation)) {
    bind(id, add({.facts = IntegerFacts::between(0, UINT32_MAX)}));
  } else if (operation.op != IntegerOp::Other) {
    addBinary(Kind::Operation, operation);
  }
}

void FunctionIntegerFacts::addPhiOperands(const Block& from, const Block& to, bool isBackEdge) {
  const size_t conditions = shadowed_.size();
  std::vector<std::pair<Id, Id>> passed;
  for (const Id id : to.insts) {
    if (m_.opOf(id) != Op::Phi) break;
    const view::Phi phi{m_[id]};
    if (phi.count > kMaxPhiOperands) break;
    for (uint32_t i = 0; i < phi.count && isTracked(m_.typeOf(id)); ++i) {
      if (phi.predecessor(i) == from.label) passed.emplace_back(id, phi.value(i));
    }
  }
  if (passed.empty()) return;
  assumeEdge(from, to.label);
  for (const auto& [phi, value] : passed) {
    const Index node = nodeOf(value);
    if (isBackEdge) {
      Index own = nodeOf(phi);
      while (nodes_[own].kind == Kind::Condition) own = nodes_[own].left;
      backEdges_.push_back({own, node});
    } else {
      const std::optional<Index> earlier = find(phi);
      bind(phi, earlier ? either(*earlier, node) : node);
    }
  }
  forgetSince(conditions);
}

void FunctionIntegerFacts::assumeEdge(const Block& from, Id to) {
  if (m_.opOf(from.terminator()) != Op::BranchConditional) return;
  const view::BranchConditional branch{m_[from.terminator()]};
  if (branch.ifTrue != branch.ifFalse) {
    assume(branch.condition, branch.ifTrue == to, kMaxConditionDepth);
  }
}

void FunctionIntegerFacts::assume(Id condition, bool holds, int depth) {
  const Inst& inst = m_[condition];
  if (depth > 0 && inst.op == Op::LogicalNot) {
    assume(view::Unary{inst}.value, !holds, depth - 1);
  } else if (depth > 0 && inst.op == (holds ? Op::LogicalAnd : Op::LogicalOr)) {
    assume(view::Binary{inst}.left, holds, depth - 1);
    assume(view::Binary{inst}.right, holds, depth - 1);
  } else if (isIntegerComparison(inst.op) && isTracked(m_.typeOf(view::Binary{inst}.left))) {
    const view::Binary operands{inst};
    const Index left = nodeOf(operands.left), right = nodeOf(operands.right);
    const auto narrow = [&](Id value, Index own, Op comparison, Index other) {
      if (isFixedConstant(m_, value) || m_.opOf(value) == Op::Undef) return;
      shadowed_.push_back({value, own});
      bind(value,
           add({.kind = Kind::Condition, .comparison = comparison, .left = own, .right = other}));
    };
    const Op comparison = holds ? inst.op : negatedComparison(inst.op);
    narrow(operands.left, left, comparison, right);
    narrow(operands.right, right, mirroredComparison(comparison), left);
  }
}

void FunctionIntegerFacts::forgetSince(size_t count) {
  for (; shadowed_.size() > count; shadowed_.pop_back()) {
    bind(shadowed_.back().value, shadowed_.back().node);
  }
}

// Built-ins.

// A kernel that is also called runs in its callers' workgroups too.
std::optional<FunctionIntegerFacts::Size> FunctionIntegerFacts::workgroupSizeOf(
    const Function& function) {
  const Size* size = workgroupSizes_.find(function.id);
  if (!size) return std::nullopt;
  if (!m_.mayHave(Op::FunctionCall)) return *size;
  if (!called_) {
    IdSet& called = called_.emplace();
    for (const Function& caller : m_.functions) {
      forEachInst(m_, caller, [&](Id, const Inst& inst) {
        if (inst.op == Op::FunctionCall) called.insert(view::Call{inst}.callee);
      });
    }
  }
  return called_->contains(function.id) ? std::nullopt : std::optional(*size);
}

IntegerFacts FunctionIntegerFacts::ofBuiltIn(const Inst& inst) const {
  const view::ReadBuiltIn read{inst};
  const uint64_t axis = read.component ? constantBits(m_, read.component).value_or(3) : 3;
  const bool isKnown = workgroupSize_ && axis < 3;
  const int64_t smallest = isKnown ? (*workgroupSize_)[axis] : 1;
  const int64_t largest = isKnown ? smallest : kMaxWorkgroupSize;
  switch (read.builtIn) {
  case BuiltIn::LocalInvocationId: return IntegerFacts::between(0, largest - 1);
  case BuiltIn::WorkgroupSize:
  case BuiltIn::EnqueuedWorkgroupSize: return IntegerFacts::between(1, largest);
  case BuiltIn::LocalInvocationIndex:
  case BuiltIn::SubgroupId:
  case BuiltIn::SubgroupLocalInvocationId: return IntegerFacts::between(0, kMaxWorkgroupSize - 1);
  case BuiltIn::NumSubgroups:
  case BuiltIn::NumEnqueuedSubgroups:
  case BuiltIn::SubgroupSize:
  case BuiltIn::SubgroupMaxSize: return IntegerFacts::between(1, kMaxWorkgroupSize);
  default: break;
  }
  if (launch_ == LaunchSize::Any) return {};
  switch (read.builtIn) {
  case BuiltIn::WorkgroupId: return IntegerFacts::between(0, UINT32_MAX / smallest - 1);
  case BuiltIn::NumWorkgroups: return IntegerFacts::between(1, UINT32_MAX / smallest);
  case BuiltIn::GlobalInvocationId: return IntegerFacts::between(0, UINT32_MAX - 1);
  case BuiltIn::GlobalSize:
  case BuiltIn::GlobalOffset: return IntegerFacts::between(0, UINT32_MAX);
  default: return {};
  }
}

// Ranges alone cannot tell that `group * size + local` and `groups * size` are within the launch.
bool FunctionIntegerFacts::isLaunchPosition(const IntegerOperation& operation) const {
  if (launch_ == LaunchSize::Any || operation.op == IntegerOp::Other) return false;
  if (m_.opOf(operation.left) != Op::ReadBuiltIn && m_.opOf(operation.right) != Op::ReadBuiltIn) {
    return false;
  }
  if (operation.op != IntegerOp::Add) {
    return axisOfProduct(m_, operation, BuiltIn::WorkgroupId) ||
           axisOfProduct(m_, operation, BuiltIn::NumWorkgroups);
  }
  const auto isPosition = [&](Id start, Id local) {
    const std::optional<uint64_t> axis = axisOf(m_, local, BuiltIn::LocalInvocationId);
    return axis &&
           axis == axisOfProduct(m_, decodeIntegerOperation(m_, m_[start]), BuiltIn::WorkgroupId);
  };
  return isPosition(operation.left, operation.right) || isPosition(operation.right, operation.left);
}

// The solution.

void FunctionIntegerFacts::sweep() {
  for (Node& node : nodes_) {
    const IntegerFacts &left = nodes_[node.left].facts, &right = nodes_[node.right].facts;
    if (node.kind == Kind::Operation) {
      node.facts = factsOfResult(node.op, 64, left, right);
    } else if (node.kind == Kind::Condition) {
      node.facts = factsGiven(node.comparison, left, right);
    } else if (node.kind == Kind::Phi) {
      node.facts = node.isWidened ? factsOfResult(IntegerOp::Either, 64, node.facts, left) : left;
    }
  }
}

// Says whether any had to be.
bool FunctionIntegerFacts::widenPhis(bool givesUp) {
  bool hasWidened = false;
  for (const BackEdge& edge : backEdges_) {
    Node& phi = nodes_[edge.phi];
    const IntegerFacts& passed = nodes_[edge.value].facts;
    if (covers(phi.facts, passed)) continue;
    phi.facts = givesUp ? IntegerFacts{} : widened(phi.facts, passed);
    phi.isWidened = hasWidened = true;
  }
  return hasWidened;
}

}  // namespace spirula
