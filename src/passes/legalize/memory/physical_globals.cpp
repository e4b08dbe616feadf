#include <algorithm>

#include "analysis/memory_effects.h"
#include "ir/annotations.h"
#include "ir/rewriter.h"
#include "ir/types.h"
#include "ir/views.h"
#include "passes/legalize/memory/physical.h"

namespace spirula::legalize {
namespace {

// Calls `visit(Id)` for each operand that a pointer may be made from.
template <typename Visit>
void forEachSource(const Module& m, const Inst& inst, Visit visit) {
  if (!isPointer(m, scalarOf(m, inst.type)) || inst.op == Op::Load || inst.op == Op::FunctionCall)
    return;
  m.forEachId(inst, [&](Id operand) {
    if (isPointer(m, scalarOf(m, m.typeOf(operand)))) visit(operand);
  });
}

// Which pointers may lead into a global variable. Pointers are not followed through memory.
class GlobalPointers {
 public:
  explicit GlobalPointers(const Module& m) : m_(m), functions_(indexFunctions(m)) {
    for (const Function& function : m.functions) {
      forEachInst(function, [&](Id id) { link(function, id); });
    }
  }

  void spreadFrom(Id variable) {
    std::vector<Id> worklist{variable};
    while (!worklist.empty()) {
      const Id pointer = worklist.back();
      worklist.pop_back();
      if (variables_.get(pointer)) continue;
      variables_[pointer] = variable;
      if (const std::vector<Id>* users = users_.find(pointer)) {
        worklist.insert(worklist.end(), users->begin(), users->end());
      }
    }
  }
  Id variableOf(Id pointer) const { return variables_.get(pointer); }

 private:
  // A function's id stands for what it returns.
  void link(const Function& function, Id id) {
    const Inst& inst = m_[id];
    forEachSource(m_, inst, [&](Id source) { addUser(source, id); });
    if (inst.op == Op::ReturnValue) addUser(view::ReturnValue{inst}.value, function.id);
    if (inst.op != Op::FunctionCall) {
      // A constant address may be used as it is.
      return m_.forEachId(inst, [&](Id operand) { linkConstant(operand); });
    }
    users_[view::Call{inst}.callee].push_back(id);
    const Function* callee = functions_.get(view::Call{inst}.callee);
    for (size_t index = 0; callee != nullptr && index < callee->params.size(); ++index) {
      addUser(view::Call{inst}.arguments[index].id(), callee->params[index]);
    }
  }
  void addUser(Id source, Id user) {
    users_[source].push_back(user);
    linkConstant(source);
  }
  // This recurses only as deep as constants nest.
  void linkConstant(Id id) {
    if (m_.opOf(id) != Op::SpecConstantOp || !linkedConstants_.insert(id)) return;
    forEachSource(m_, m_[id], [&](Id source) { addUser(source, id); });
  }

  const Module& m_;
  IdHashMap<const Function*> functions_;
  IdHashMap<std::vector<Id>> users_;
  IdSet linkedConstants_;
  IdMap<Id> variables_;
};

}  // namespace

void refuseWrittenGlobals(const Module& m, const Target& target) {
  const auto isGlobalMemory = [&](Id id) {
    return isVariableOp(m.opOf(id)) &&
           view::Variable{m[id]}.storage == StorageClass::CrossWorkgroup;
  };
  if (target.api != Api::OpenCL || target.apiVersion != 12 ||
      std::ranges::none_of(m.globals, isGlobalMemory))
    return;
  GlobalPointers pointers(m);
  for (const Id global : m.globals) {
    if (isGlobalMemory(global)) pointers.spreadFrom(global);
  }
  for (const Function& function : m.functions) {
    forEachInst(function, [&](Id id) {
      const Inst& inst = m[id];
      if (const Id variable = pointers.variableOf(memoryEffectOf(inst).written)) {
        fail(inst.loc,
             "this writes to the global variable '{}', but {} has only constant ones; pass it to "
             "the kernel as an argument, or use opencl2.0",
             nameOf(m, variable), target.name);
      }
    });
  }
}

}  // namespace spirula::legalize
