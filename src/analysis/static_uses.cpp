#include "analysis/static_uses.h"

#include "ir/rewriter.h"

namespace spirula {

StaticUses::StaticUses(const Module& m) {
  // This spares a look at each operand's record.
  IdSet isVariable(m.bound());
  for (const Id id : m.globals) {
    if (isVariableOp(m.opOf(id))) isVariable.insert(id);
  }
  for (const Function& function : m.functions) {
    startFunction(function.id);
    forEachInst(function, [&](Id id) {
      const Inst& inst = m[id];
      if (inst.op == Op::FunctionCall) addCall(inst.id(0), id);
      m.forEachId(inst, [&](Id operand) {
        if (isVariable.contains(operand)) addVariable(operand);
      });
    });
  }
}

void StaticUses::startFunction(Id function) {
  current_ = function;
  indices_[function] = static_cast<uint32_t>(starts_.size());
  starts_.push_back(uses_.size());
}

StaticUses::Reach StaticUses::reachFrom(Id function) const {
  enum class State : uint8_t { New, Open, Done };
  struct Frame {
    Id function;
    size_t next, end;
  };
  Reach reach;
  IdHashMap<State> states;
  std::vector<Frame> stack;
  const auto enter = [&](Id callee) {
    const uint32_t* index = indices_.find(callee);
    if (index == nullptr) return;
    states[callee] = State::Open;
    reach.functions.push_back(callee);
    stack.push_back({callee, starts_[*index], endOf(*index)});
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
    const State state = states.get(use.target);
    if (state == State::Open) reach.recursiveCall = use.call;
    if (state != State::New) continue;
    if (use.call) {
      enter(use.target);
    } else {
      states[use.target] = State::Done;
      reach.variables.push_back(use.target);
    }
  }
  return reach;
}

}  // namespace spirula
