#include "opt/dead_code.h"

#include <algorithm>

#include "ir/rewriter.h"
#include "opt/effects.h"

namespace spirula::opt {
namespace {

// Merely declaring one of the others can change how a graphics stage runs.
bool isComputeBuiltIn(BuiltIn builtIn) {
  return builtIn >= BuiltIn::NumWorkgroups && builtIn <= BuiltIn::SubgroupLocalInvocationId;
}

size_t interfaceStart(const Inst& entryPoint) { return 2 + stringWords(entryPoint.string(2)); }

}  // namespace

void DeadCode::run(Function& function) {
  live_ += 2;
  deadCount_ = 0;
  for (auto block = function.blocks.rbegin(); block != function.blocks.rend(); ++block) {
    for (size_t index = block->insts.size(); index-- > 0;) visit(block->insts[index]);
  }
  for (const Id variable : function.variables) visit(variable);
  while (!revived_.empty()) {
    const Id inst = revived_.back();
    revived_.pop_back();
    --deadCount_;
    markOperands(m_[inst]);
  }
  if (deadCount_ == 0) return;
  const auto isDead = [&](Id inst) { return marks_.get(inst) == live_ - 1; };
  std::erase_if(function.variables, isDead);
  for (Block& block : function.blocks) std::erase_if(block.insts, isDead);
}

void DeadCode::visit(Id inst) {
  if (marks_[inst] != live_) {
    const Effect effect = effectOf(m_, m_[inst]);
    if (effect == Effect::Pure || effect == Effect::Reads) {
      marks_[inst] = live_ - 1;
      ++deadCount_;
      return;
    }
  }
  markOperands(m_[inst]);
}

void DeadCode::markOperands(const Inst& inst) {
  m_.forEachId(inst, [&](Id operand) {
    if (std::exchange(marks_[operand], live_) == live_ - 1) revived_.push_back(operand);
  });
}

bool DeadCode::isRemovableGlobal(Id global) const {
  const Inst& inst = m_[global];
  if (!isVariableOp(inst.op)) return false;
  if (linkageOf(m_, global).value_or(LinkageType::Import) != LinkageType::Import) return false;
  if (hasDecoration(m_, global, Decoration::Binding)) return false;
  switch (storageOf(m_, inst.type)) {
  case StorageClass::Private:
  case StorageClass::CrossWorkgroup:
  case StorageClass::UniformConstant: return true;
  case StorageClass::Workgroup: {
    // An array whose length is left open stands for an argument.
    const Id type = dataTypeOf(m_, global);
    return type && (!isArray(m_, type) || partCount(m_, type));
  }
  case StorageClass::Input: {
    const auto builtIn = decorationValue(m_, global, Decoration::BuiltIn);
    return builtIn && isComputeBuiltIn(static_cast<BuiltIn>(*builtIn));
  }
  default: return false;
  }
}

// A variable may also be reached through constants and initializers.
IdSet DeadCode::findUsedGlobals() const {
  IdSet used(m_.bound());
  std::vector<Id> work;
  const auto use = [&](Id id) {
    if (used.insert(id)) work.push_back(id);
  };
  for (const Function& function : m_.functions) forEachInst(function, use);
  for (const Id id : m_.executionModes) use(id);
  for (const Id id : m_.trailer) use(id);
  for (const Id id : m_.globals) {
    if (!isRemovableGlobal(id)) use(id);
  }
  while (!work.empty()) {
    const Inst& inst = m_[work.back()];
    work.pop_back();
    m_.forEachId(inst, use);
    if (inst.annotations) use(inst.annotations);
  }
  return used;
}

void DeadCode::removeGlobals() {
  // Whatever uses a type or a constant brings it back.
  std::erase_if(m_.globals, [&](Id id) {
    const Op op = m_.opOf(id);
    if (isTypeOp(op)) return op != Op::TypeForwardPointer && !m_.mayHave(Op::TypeForwardPointer);
    return op == Op::Undef || (isConstantOp(op) && !isSpecConstantOp(op) &&
                               !hasDecoration(m_, id, Decoration::BuiltIn));
  });

  const auto mayBeDead = [&](Id id) { return marks_.get(id) == 0 && isRemovableGlobal(id); };
  if (std::none_of(m_.globals.begin(), m_.globals.end(), mayBeDead)) return;
  const IdSet used = findUsedGlobals();
  std::erase_if(m_.globals, [&](Id id) { return !used.contains(id); });
  for (const Id id : m_.entryPoints) {
    const Inst& entryPoint = m_[id];
    const auto interface = entryPoint.operands(interfaceStart(entryPoint));
    std::vector<Operand> kept(entryPoint.operands().begin(), interface.begin());
    std::copy_if(interface.begin(), interface.end(), std::back_inserter(kept),
                 [&](Operand variable) { return used.contains(variable.id()); });
    if (kept.size() != entryPoint.size) m_.define(id, Op::EntryPoint, {}, kept);
  }
}

}  // namespace spirula::opt
