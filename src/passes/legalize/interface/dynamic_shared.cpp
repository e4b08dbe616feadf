#include "passes/legalize/interface/dynamic_shared.h"

#include <algorithm>
#include <iterator>
#include <vector>

#include "ir/kernel_interface.h"
#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula::legalize {
namespace {

bool isDynamic(const Module& m, Id global) {
  return m.opOf(global) == Op::UntypedVariableKHR &&
         view::Variable{m[global]}.storage == StorageClass::Workgroup &&
         linkageOf(m, global) == LinkageType::Import;
}

class SharedMemory {
 public:
  SharedMemory(Module& m, Ids variables) : m_(m), model_(variables[0]) {
    for (const Id variable : variables) variables_.insert(variable);
  }

  void run() {
    addParameters();
    for (Function& function : m_.functions) {
      if (const Id param = parameters_.get(function.id)) passDown(function, param);
    }
    std::erase_if(m_.globals, [&](Id global) { return variables_.contains(global); });
    for (const Id global : m_.globals) {
      if (isVariableOp(m_.opOf(global))) refuseInside(initializerOf(m_, global), global);
    }
    ModuleInterface interface = readInterface(m_);
    for (KernelInterface& kernel : interface.kernels) {
      if (!parameters_.contains(view::EntryPoint{m_[kernel.entryPoint]}.function)) continue;
      kernel.arguments.back().traits.isImplicit = true;
    }
    writeInterface(m_, interface);
  }

 private:
  // For each function that uses a variable, and each that calls such a one.
  void addParameters() {
    IdHashMap<std::vector<Function*>> callers;
    std::vector<Function*> pending;
    for (Function& function : m_.functions) {
      forEachInst(m_, function, [&](Id id, const Inst& inst) {
        if (inst.op == Op::FunctionCall) callers[view::Call{inst}.callee].push_back(&function);
        m_.forEachId(inst, [&](Id operand) {
          if (!variables_.contains(operand)) return refuseInside(operand, id);
          pending.push_back(&function);
        });
      });
    }
    while (!pending.empty()) {
      Function& function = *pending.back();
      pending.pop_back();
      if (parameters_.contains(function.id)) continue;
      parameters_[function.id] = addParameter(function);
      for (Function* caller : callers[function.id]) pending.push_back(caller);
    }
  }

  void passDown(const Function& function, Id param) {
    forEachInst(function, [&](Id id) {
      Inst& inst = m_[id];
      m_.forEachIdOperand(inst, [&](Operand& operand) {
        if (variables_.contains(operand.id())) operand = param;
      });
      if (inst.op != Op::FunctionCall || !parameters_.contains(view::Call{inst}.callee)) return;
      std::vector<Operand> operands(inst.operands().begin(), inst.operands().end());
      operands.emplace_back(param);
      m_.define(id, Op::FunctionCall, inst.type, operands);
    });
  }

  void refuseInside(Id constant, Id user) {
    if (variables_.contains(constant)) {
      fail(m_[user].loc, "only a launch gives '{}' its address, so no constant can hold that",
           nameOf(m_, constant));
    }
    if (!isSpecConstantOp(m_.opOf(constant)) || !seen_.insert(constant)) return;
    m_.forEachId(m_[constant], [&](Id part) { refuseInside(part, user); });
  }

  Id addParameter(Function& function) {
    const Id param = m_.create(Op::FunctionParameter, m_.typeOf(model_), {}, m_[function.id].loc);
    if (const std::string_view name = nameOf(m_, model_); !name.empty()) setName(m_, param, name);
    Id element = dataTypeOf(m_, model_);
    while (isArray(m_, element)) element = partType(m_, element);
    annotate(m_, param, Op::PointeeHint, {element});
    function.params.push_back(param);
    updateFunctionType(m_, function);
    // Another module would call it without the parameter.
    removeDecoration(m_, function.id, Decoration::LinkageAttributes);
    return param;
  }

  Module& m_;
  Id model_;
  IdSet variables_, seen_;
  IdHashMap<Id> parameters_;  // By function.
};

}  // namespace

void dynamicShared(Module& m, const PassContext&) {
  std::vector<Id> variables;
  std::ranges::copy_if(m.globals, std::back_inserter(variables),
                       [&](Id global) { return isDynamic(m, global); });
  // A library may mean a variable that another module defines.
  if (!variables.empty() && !m.entryPoints.empty()) SharedMemory(m, variables).run();
}

}  // namespace spirula::legalize
