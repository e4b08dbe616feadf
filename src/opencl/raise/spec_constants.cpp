// Specialization constants as calls of `__spirv_SpecConstant`, and the code that follows from them.
#include "ir/declaration_views.h"
#include "opencl/raise/raising.h"

namespace spirula::opencl {
namespace {

class SpecConstantRaiser {
 public:
  explicit SpecConstantRaiser(Module& m) : m_(m), r_(m, BuiltinNames::Spirv) {}

  void run() {
    for (const Id type : m_.types()) refuseIn(type, "a type");
    for (const Id mode : m_.executionModes) refuseIn(mode, "an execution mode");
    for (const Id global : m_.globals) {
      if (isVariableOp(m_.opOf(global))) refuseIn(global, "a variable's initializer");
    }
    for (size_t index = 0, count = m_.functions.size(); index < count; ++index) {
      if (!m_.functions[index].blocks.empty()) raise(m_.functions[index]);
    }
  }

 private:
  // A constant with a SpecId that this one is, or is made from; none if there is no such.
  Id sourceOf(Id id) {
    const Inst& inst = m_[id];
    if (!isConstantOp(inst.op) || isFixedConstant(m_, id)) return {};
    if (const Id* known = sources_.find(id)) return *known;
    Id source = hasDecoration(m_, id, Decoration::SpecId) ? id : Id{};
    m_.forEachId(inst, [&](Id operand) { source = source ? source : sourceOf(operand); });
    return sources_[id] = source;
  }

  void refuseIn(Id user, std::string_view what) {
    m_.forEachId(m_[user], [&](Id operand) {
      const Id source = sourceOf(operand);
      if (!source) return;
      const uint32_t id = decorationValue(m_, source, Decoration::SpecId).value_or(0);
      fail(m_[user].loc, "{} depends on specialization constant {}; freeze it with --spec {}=VALUE",
           what, id, id);
    });
  }

  // Each is computed at the start of each function that uses it.
  void raise(Function& function) {
    for (const Id variable : function.variables) refuseIn(variable, "a variable's initializer");
    std::vector<Id> all;
    forEachInst(function, [&](Id id) { all.push_back(id); });
    const std::vector<Id> body = std::exchange(function.blocks[0].insts, {});
    r_.b.enter(function);
    r_.b.resumeBlock(0);
    values_.clear();
    for (const Id id : all) patch(m_[id]);
    function.blocks[0].insts.insert(function.blocks[0].insts.end(), body.begin(), body.end());
  }

  void patch(Inst& inst) {
    m_.forEachIdOperand(inst, [&](Operand& operand) {
      if (sourceOf(operand.id())) operand = valueOf(operand.id());
    });
  }

  Id valueOf(Id constant) {
    if (const Id known = values_.get(constant)) return known;
    const Id made = sourceOf(constant) == constant ? call(constant) : compute(m_[constant]);
    return values_[constant] = made;
  }

  Id call(Id constant) {
    const Inst& inst = m_[constant];
    const Id fallback = inst.op == Op::SpecConstant
                            ? m_.intern(Op::Constant, inst.type, inst.operands())
                            : boolConstant(m_, inst.op == Op::SpecConstantTrue);
    const Id id = u32Constant(m_, decorationValue(m_, constant, Decoration::SpecId).value_or(0));
    return r_.call("__spirv_SpecConstant", inst.type, {{id}, {fallback}}, trait::kConst);
  }

  Id compute(const Inst& constant) {
    Inst operation = constant.op == Op::SpecConstantOp ? view::operationOf(constant) : constant;
    if (constant.op == Op::SpecConstantComposite) operation.op = Op::CompositeConstruct;
    if (constant.op == Op::SpecConstantCompositeReplicateEXT)
      operation.op = Op::CompositeConstructReplicateEXT;
    const Id made = m_.create(operation.op, constant.type, operation.operands(), constant.loc);
    m_[made].annotations = constant.annotations;
    patch(m_[made]);
    return r_.b.append(made);
  }

  Module& m_;
  Raising r_;
  IdHashMap<Id> sources_;
  IdHashMap<Id> values_;  // In this function.
};

}  // namespace

void raiseSpecConstants(Module& m) {
  if (m.mayHave(Op::SpecConstant) || m.mayHave(Op::SpecConstantTrue) ||
      m.mayHave(Op::SpecConstantFalse)) {
    SpecConstantRaiser(m).run();
  }
}

}  // namespace spirula::opencl
