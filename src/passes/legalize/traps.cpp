#include "passes/legalize/traps.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "analysis/call_graph.h"
#include "analysis/cfg.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/annotation_filter.h"
#include "passes/legalize/traps_barriers.h"
#include "passes/opt/inline.h"

namespace spirula::legalize {
namespace {

using FunctionSet = IdHashMap<bool>;
using InstTest = FunctionRef<bool(const Inst&)>;

bool hasAny(const Module& m, const Block& block, InstTest test) {
  return std::ranges::any_of(block.insts, [&](Id id) { return test(m[id]); });
}

// The functions for which `holds` does, and all that may call one.
FunctionSet withCallers(Module& m, FunctionRef<bool(const Function&)> holds) {
  const CallGraph graph(m, CallGraph::Roots::All);
  IdHashMap<std::vector<Id>> callers;
  std::vector<Id> pending;
  for (const CallGraph::Node* node : graph.postorder()) {
    const Id function = node->function->id;
    for (const Id call : node->calls) callers[view::Call{m[call]}.callee].push_back(function);
    if (holds(*node->function)) pending.push_back(function);
  }
  FunctionSet found;
  while (!pending.empty()) {
    const Id function = pending.back();
    pending.pop_back();
    if (std::exchange(found[function], true)) continue;
    pending.insert(pending.end(), callers[function].begin(), callers[function].end());
  }
  return found;
}

FunctionSet functionsLeadingTo(Module& m, InstTest test) {
  return withCallers(m, [&](const Function& function) {
    return std::ranges::any_of(function.blocks,
                               [&](const Block& block) { return hasAny(m, block, test); });
  });
}

// For each block, whether a path from its start meets such an instruction.
std::vector<bool> blocksLeadingTo(const Module& m, const Function& function, const Cfg& cfg,
                                  InstTest test) {
  std::vector<BlockIndex> pending;
  for (BlockIndex block = 0; block < cfg.size(); ++block) {
    if (hasAny(m, function.blocks[block], test)) pending.push_back(block);
  }
  std::vector<bool> found(cfg.size());
  while (!pending.empty()) {
    const BlockIndex block = pending.back();
    pending.pop_back();
    if (found[block]) continue;
    found[block] = true;
    pending.insert(pending.end(), cfg.predecessors(block).begin(), cfg.predecessors(block).end());
  }
  return found;
}

class TrapLowering {
 public:
  TrapLowering(Module& m, Diagnostics& diagnostics)
      : m_(m), diagnostics_(diagnostics), b_(m), void_(voidType(m)) {}

  void run() {
    mayTrap_ = functionsLeadingTo(m_, [](const Inst& inst) { return inst.op == Op::Trap; });
    if (mayTrap_.empty()) return;
    CallGraph graph(m_, CallGraph::Roots::All);
    refuseIndirectCalls();
    const IdSet keepsType = findOutsideCallees();

    std::vector<Function*> bodies;
    for (size_t index = 0, count = m_.functions.size(); index < count; ++index) {
      Function& function = m_.functions[index];
      if (!mayTrap_.contains(function.id)) continue;
      if (graph.find(function.id)->callCount == 0) {
        bodies.push_back(&function);
        continue;
      }
      Function& body = keepsType.contains(function.id) ? splitOffBody(function) : function;
      addFlagToResult(body);
      if (&body != &function) fillWrapper(function, body.id);
      reporting_[function.id] = body.id;
      bodies.push_back(&body);
    }
    for (Function* body : bodies) lower(*body);
    keepBarriersWhole();
  }

 private:
  // Which function such a call runs is open, so all would have to return the flag.
  void refuseIndirectCalls() const {
    if (!m_.mayHave(Op::ConstantFunctionPointerINTEL)) return;
    for (Id id{1}; id.raw < m_.bound(); ++id.raw) {
      if (m_.opOf(id) != Op::ConstantFunctionPointerINTEL) continue;
      const Id function = view::Unary{m_[id]}.value;
      if (!mayTrap_.contains(function)) continue;
      fail(m_[function].loc, "'{}' may trap, so its address cannot be taken; call it by name",
           nameOf(m_, function));
    }
  }

  // The functions that something else than a call in this module may run.
  IdSet findOutsideCallees() {
    IdSet callees;
    for (const Id id : m_.entryPoints) callees.insert(view::EntryPoint{m_[id]}.function);
    for (const Function& function : m_.functions) {
      forEachInst(m_, function, [&](Id, const Inst& inst) {
        if (inst.op == Op::FunctionCall) return;
        m_.forEachId(inst, [&](Id operand) {
          if (m_.opOf(operand) == Op::Function) callees.insert(operand);
        });
      });
      if (!mayTrap_.contains(function.id) || !linkageOf(m_, function.id)) continue;
      callees.insert(function.id);
      if (m_.entryPoints.empty()) {
        diagnostics_.warning(m_[function.id].loc,
                             "a trap returns from '{}', but cannot stop its callers in other "
                             "modules; give their sources to `spirula link`",
                             nameOf(m_, function.id));
      }
    }
    return callees;
  }

  // Moves the code to a new function, which the old one only calls.
  Function& splitOffBody(Function& outer) {
    const Inst& header = m_[outer.id];
    Function& body = m_.functions.emplace_back(std::exchange(outer, {.id = outer.id}));
    body.id = m_.createLike(header, header.type, header.loc);
    std::ranges::copy(header.operands(), m_[body.id].data);
    const std::string name(nameOf(m_, outer.id));
    if (!name.empty()) setName(m_, body.id, name + ".body");
    for (const Id param : body.params) {
      outer.params.push_back(m_.clone(param));
      removeDecoration(m_, param, Decoration::DescriptorSet);
      removeDecoration(m_, param, Decoration::Binding);
    }
    return body;
  }

  void addFlagToResult(const Function& function) {
    Inst& header = m_[function.id];
    const Id flag = boolType(m_);
    header.type = header.type == void_ ? flag : structType(m_, {header.type, flag});
    updateFunctionType(m_, function);
    // These describe the old result.
    dropAnnotations(m_, function.id, [](const Inst& note) { return note.op == Op::PointeeHint; });
    removeDecoration(m_, function.id, Decoration::FuncParamAttr);
    hasFlag_.insert(function.id);
  }

  void lower(Function& function) {
    const bool hasFlag = hasFlag_.contains(function.id);
    b_.rewrite(function, [&](Id id) {
      const Inst& inst = m_[id];
      if (inst.op == Op::FunctionCall) return lowerCall(id);
      if (inst.op == Op::Trap) {
        leaveTrapped();
        b_.startBlock(b_.newLabel());  // For the rest of the block, which nothing reaches.
      } else if (hasFlag && (inst.op == Op::Return || inst.op == Op::ReturnValue)) {
        leave(false, inst.op == Op::Return ? Id{} : view::ReturnValue{inst}.value);
      } else {
        return id;
      }
      return Id{};
    });
    sortBlocks(m_, function);
  }

  Id lowerCall(Id id) {
    const view::Call call{m_[id]};
    const Id callee = reporting_.get(call.callee);
    if (!callee) return id;
    std::vector<Operand> operands{callee};
    operands.insert(operands.end(), call.arguments.begin(), call.arguments.end());
    const Id result = b_.emit(Op::FunctionCall, m_.typeOf(callee), operands);
    const bool hasValue = m_.typeOf(id) != void_;
    const Id trapped = b_.newLabel(), onward = b_.newLabel();
    b_.branchIf(hasValue ? b_.extract(result, 1) : result, trapped, onward);
    b_.startBlock(trapped);
    leaveTrapped();
    b_.startBlock(onward);
    return hasValue ? b_.extract(result, 0) : Id{};
  }

  void leaveTrapped() {
    leave(true, {});
    trapReturns_.insert(&m_[b_.block().terminator()]);
  }

  // Returns `value`, or any value if there is none, with the flag if the function has one.
  void leave(bool trapped, Id value) {
    const Id function = b_.function().id, type = m_.typeOf(function);
    if (!hasFlag_.contains(function)) return giveBack(type == void_ ? Id{} : undefValue(m_, type));
    const Id flag = boolConstant(m_, trapped);
    if (m_.opOf(type) == Op::TypeBool) return giveBack(flag);
    giveBack(b_.construct(type, {value ? value : undefValue(m_, partType(m_, type)), flag}));
  }

  void giveBack(Id value) {
    if (value) {
      b_.emit(Op::ReturnValue, {}, {value});
    } else {
      b_.emit(Op::Return, {}, {});
    }
  }

  void fillWrapper(Function& outer, Id body) {
    b_.enter(outer);
    b_.loc = m_[outer.id].loc;
    b_.line = {};
    b_.startBlock(b_.newLabel());
    const Id result = b_.call(body, outer.params);
    giveBack(m_.typeOf(outer.id) == void_ ? Id{} : b_.extract(result, 0));
  }

  void keepBarriersWhole() {
    const FunctionSet mayWait =
        functionsLeadingTo(m_, [&](const Inst& inst) { return involvesWorkgroup(m_, inst); });
    if (mayWait.empty()) return;
    const auto callsWaiting = [&](const Inst& inst) {
      return inst.op == Op::FunctionCall && mayWait.contains(view::Call{inst}.callee);
    };
    const auto waits = [&](const Inst& inst) {
      return callsWaiting(inst) || involvesWorkgroup(m_, inst);
    };
    const FunctionSet deserting = withCallers(m_, [&](const Function& function) {
      return mayWait.contains(function.id) && mayMissBarrier(function, waits);
    });
    FunctionSet kernels;
    for (const Id id : m_.entryPoints) {
      const Id kernel = view::EntryPoint{m_[id]}.function;
      if (deserting.contains(kernel)) kernels[kernel] = true;
    }
    if (kernels.empty()) return;

    inlineAll(mayWait);
    for (Function& kernel : m_.functions) {
      if (!kernels.contains(kernel.id)) continue;
      const bool isRecursive = std::ranges::any_of(
          kernel.blocks, [&](const Block& block) { return hasAny(m_, block, callsWaiting); });
      if (!isRecursive && mergeBarriers(m_, kernel)) continue;
      diagnostics_.warning(m_[kernel.id].loc,
                           "if only some work-items of '{}' trap, its workgroup operations are "
                           "undefined",
                           nameOf(m_, kernel.id));
    }
  }

  // Whether one side of a branch is bound to trap, while the other may wait for the workgroup.
  bool mayMissBarrier(const Function& function, InstTest waits) const {
    const Cfg cfg(m_, function);
    const auto isTrap = [&](const Inst& inst) { return trapReturns_.contains(&inst); };
    const std::vector<bool> mayWait = blocksLeadingTo(m_, function, cfg, waits);
    const std::vector<bool> mayTrap = blocksLeadingTo(m_, function, cfg, isTrap);
    const std::vector<bool> mayReturn = blocksLeadingTo(m_, function, cfg, [&](const Inst& inst) {
      return (inst.op == Op::Return || inst.op == Op::ReturnValue) && !isTrap(inst);
    });
    return std::ranges::any_of(cfg.reversePostorder(), [&](BlockIndex block) {
      const std::span<const BlockIndex> sides = cfg.successors(block);
      return sides.size() > 1 &&
             std::ranges::any_of(sides, [&](BlockIndex side) { return mayWait[side]; }) &&
             std::ranges::any_of(
                 sides, [&](BlockIndex side) { return mayTrap[side] && !mayReturn[side]; });
    });
  }

  void inlineAll(const FunctionSet& callees) {
    std::vector<std::pair<Id, FunctionControl>> controls;
    for (const Function& function : m_.functions) {
      Inst& header = m_[function.id];
      controls.emplace_back(function.id, view::Function{header}.control);
      header.set(view::Function::kControl, callees.contains(function.id)
                                               ? FunctionControl::Inline
                                               : FunctionControl::DontInline);
    }
    opt::applyInlining(m_, {.wherePaying = true});
    for (const auto& [function, control] : controls) {
      m_[function].set(view::Function::kControl, control);
    }
  }

  Module& m_;
  Diagnostics& diagnostics_;
  Rewriter b_;
  Id void_;
  FunctionSet mayTrap_;
  IdHashMap<Id> reporting_;  // For a callee that may trap: the function that also says if it did.
  IdSet hasFlag_;
  std::set<const Inst*> trapReturns_;
};

}  // namespace

void traps(Module& m, const PassContext& context) {
  if (m.mayHave(Op::Trap)) TrapLowering(m, context.diagnostics).run();
}

}  // namespace spirula::legalize
