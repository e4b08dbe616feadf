// Which sizes, strides and offsets a kernel needs from the host must not depend on the optimiser,
// so it is settled here, by marking what is live.
#include "from_mlir/lowering/functions.h"
#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula::from_mlir {
namespace {

// All that a memref's layout passes through on its way to a use.
bool isLayoutArithmetic(Op op) {
  switch (op) {
  case Op::Phi:
  case Op::Select:

  case Op::IAdd:
  case Op::IMul:
  case Op::IEqual: return true;
  default: return false;
  }
}

class Liveness {
 public:
  Liveness(Module& m, const std::vector<Id>& candidates)
      : m_(m), functions_(indexFunctions(m)), live_(m.bound()), optional_(m.bound()) {
    for (const Id param : candidates) optional_.insert(param);
    for (const Function& function : m.functions) {
      forEachInst(function, [&](Id id) { markRoot(id); });
    }
    while (!pending_.empty()) {
      const Id id = pending_.back();
      pending_.pop_back();
      if (isLayoutArithmetic(m.opOf(id))) markOperands(id);
      if (const std::vector<Id>* arguments = argumentsOf_.find(id)) {
        for (const Id argument : *arguments) mark(argument);
      }
    }
  }

  void sweep() {
    for (Function& function : m_.functions) {
      for (Block& block : function.blocks) {
        std::erase_if(block.insts, [&](Id id) { return isDead(id); });
        for (const Id id : block.insts) {
          if (m_.opOf(id) == Op::FunctionCall) dropArguments(id);
        }
      }
    }
    for (Function& function : m_.functions) {
      if (std::erase_if(function.params, [&](Id id) { return isDead(id); }) != 0) {
        updateFunctionType(m_, function);
      }
    }
  }

 private:
  bool isDead(Id id) const { return optional_.contains(id) && !live_.contains(id); }
  const std::vector<Id>& paramsOf(const Inst& call) const {
    return functions_.get(view::Call{call}.callee)->params;
  }

  void mark(Id id) {
    if (live_.insert(id)) pending_.push_back(id);
  }
  void markOperands(Id id) {
    m_.forEachId(m_[id], [&](Id operand) { mark(operand); });
  }

  void markRoot(Id id) {
    const Inst& inst = m_[id];
    if (isLayoutArithmetic(inst.op)) {
      optional_.insert(id);
    } else if (inst.op != Op::FunctionCall) {
      markOperands(id);
    } else {
      const std::vector<Id>& params = paramsOf(inst);
      for (size_t i = 0; i < params.size(); ++i) {
        const Id argument = view::Call{inst}.arguments[i].id();
        if (optional_.contains(params[i])) {
          argumentsOf_[params[i]].push_back(argument);
        } else {
          mark(argument);
        }
      }
    }
  }

  void dropArguments(Id call) {
    const Inst& inst = m_[call];
    const std::vector<Id>& params = paramsOf(inst);
    const view::Call old{inst};
    std::vector<Operand> kept{old.callee};
    for (size_t i = 0; i < params.size(); ++i) {
      if (!isDead(params[i])) kept.push_back(old.arguments[i]);
    }
    if (kept.size() != inst.size) m_.define(call, Op::FunctionCall, inst.type, kept);
  }

  Module& m_;
  IdHashMap<Function*> functions_;
  IdSet live_, optional_;
  IdHashMap<std::vector<Id>> argumentsOf_;
  std::vector<Id> pending_;
};

}  // namespace

void dropUnneededParams(Module& m, const std::vector<Id>& candidates) {
  if (!candidates.empty()) Liveness(m, candidates).sweep();
}

}  // namespace spirula::from_mlir
