#include "analysis/static_uses.h"

#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula {

StaticUses StaticUses::of(const Module& m) {
  StaticUses uses(m);
  const bool looksAtConstants =
      m.addressingModel != AddressingModel::Logical &&
      (m.mayHave(Op::SpecConstantOp) || m.mayHave(Op::SpecConstantComposite) ||
       m.mayHave(Op::SpecConstantCompositeReplicateEXT));
  // This spares a look at each operand's record.
  IdSet isVariable(m.bound());
  for (const Id id : m.globals) {
    if (isVariableOp(m.opOf(id))) isVariable.insert(id);
  }
  for (const Function& function : m.functions) {
    uses.startFunction(function.id);
    forEachInst(m, function, [&](Id id, const Inst& inst) {
      if (inst.op == Op::FunctionCall) uses.addCall(view::Call{inst}.callee, id);
      m.forEachId(inst, [&](Id operand) {
        if (isVariable.contains(operand) || (looksAtConstants && isConstantOp(m.opOf(operand)) &&
                                             leadsToVariables(m.opOf(operand)))) {
          uses.addValue(operand);
        }
      });
    });
  }
  return uses;
}

void StaticUses::startFunction(Id function) {
  current_ = function;
  indices_[function] = static_cast<uint32_t>(starts_.size());
  functions_.push_back(function);
  starts_.push_back(uses_.size());
}

void StaticUses::append(const StaticUses& later) {
  for (size_t index = 0; index < later.functions_.size(); ++index) {
    startFunction(later.functions_[index]);
    const size_t start = later.starts_[index];
    const auto added = std::span(later.uses_).subspan(start, later.endOf(index) - start);
    uses_.insert(uses_.end(), added.begin(), added.end());
  }
}

StaticUses::Reach StaticUses::reachFrom(Id function) const {
  enum class State : uint8_t { New, Open, Done };
  struct Frame {
    Id function;
    size_t next, end;
  };
  constexpr size_t kUsualCount = 15;
  Reach reach;
  reach.variables.reserve(kUsualCount);
  IdHashMap<State> states(kUsualCount);
  std::vector<Frame> stack;
  stack.reserve(kUsualCount);
  reach.functions.reserve(kUsualCount);
  const auto enter = [&](Id callee) {
    const uint32_t* index = indices_.find(callee);
    if (index == nullptr) return;
    states[callee] = State::Open;
    reach.functions.push_back(callee);
    stack.push_back({callee, starts_[*index], endOf(*index)});
  };
  std::vector<Id> values;
  const auto visit = [&](Id value) {
    if (std::exchange(states[value], State::Done) == State::Done) return;
    const Inst& inst = m_[value];
    if (isVariableOp(inst.op)) reach.variables.push_back(value);
    m_.forEachId(inst, [&](Id part) {
      if (leadsToVariables(m_.opOf(part))) values.push_back(part);
    });
  };
  enter(function);
  while (!stack.empty()) {
    Frame& frame = stack.back();
    if (frame.next == frame.end) {
      states[frame.function] = State::Done;
      stack.pop_back();
      continue;
    }
    const Use use = uses_[frame.next++];
    if (use.call) {
      const State state = states.get(use.target);
      if (state == State::Open) reach.recursiveCall = use.call;
      if (state == State::New) enter(use.target);
      continue;
    }
    for (visit(use.target); !values.empty();) {
      const Id part = values.back();
      values.pop_back();
      visit(part);
    }
  }
  return reach;
}

}  // namespace spirula
