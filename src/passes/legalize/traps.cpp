#include "passes/legalize/traps.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "analysis/call_graph.h"
#include "analysis/cfg.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/annotation_filter.h"

namespace spirula::legalize {
namespace {

bool hasTrap(const Module& m, const Function& function) {
  return std::ranges::any_of(function.blocks, [&](const Block& block) {
    return std::ranges::any_of(block.insts, [&](Id id) { return m.opOf(id) == Op::Trap; });
  });
}

class TrapLowering {
 public:
  TrapLowering(Module& m, Diagnostics& diagnostics)
      : m_(m), diagnostics_(diagnostics), b_(m), void_(voidType(m)) {}

  void run() {
    CallGraph graph(m_, CallGraph::Roots::All);
    findTrapping(graph);
    if (mayTrap_.empty()) return;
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
  }

 private:
  void findTrapping(const CallGraph& graph) {
    IdHashMap<std::vector<Id>> callers;
    std::vector<Id> pending;
    for (const CallGraph::Node* node : graph.postorder()) {
      const Id function = node->function->id;
      for (const Id call : node->calls) callers[view::Call{m_[call]}.callee].push_back(function);
      if (hasTrap(m_, *node->function)) pending.push_back(function);
    }
    while (!pending.empty()) {
      const Id function = pending.back();
      pending.pop_back();
      if (std::exchange(mayTrap_[function], true)) continue;
      pending.insert(pending.end(), callers[function].begin(), callers[function].end());
    }
  }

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
                             "modules; link them before compiling",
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
        leave(true, {});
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
    leave(true, {});
    b_.startBlock(onward);
    return hasValue ? b_.extract(result, 0) : Id{};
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

  Module& m_;
  Diagnostics& diagnostics_;
  Rewriter b_;
  Id void_;
  IdHashMap<bool> mayTrap_;
  IdHashMap<Id> reporting_;  // For a callee that may trap: the function that also says if it did.
  IdSet hasFlag_;
};

}  // namespace

void traps(Module& m, const PassContext& context) {
  if (m.mayHave(Op::Trap)) TrapLowering(m, context.diagnostics).run();
}

}  // namespace spirula::legalize
