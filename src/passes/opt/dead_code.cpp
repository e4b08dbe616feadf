#include "passes/opt/dead_code.h"

#include <algorithm>
#include <ranges>

#include "analysis/call_graph.h"
#include "analysis/effects.h"
#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula::opt {
namespace {

// Merely declaring one of the others can change how a graphics stage runs.
bool isComputeBuiltIn(BuiltIn builtIn) {
  return builtIn >= BuiltIn::NumWorkgroups && builtIn <= BuiltIn::SubgroupLocalInvocationId;
}

}  // namespace

// Says whether nothing needs one of them so far.
bool DeadCode::markBackwards(Ids insts) {
  // Copies, which no store can be thought to change.
  uint32_t* const marks = marks_.data();
  const uint32_t live = live_;
  const Module& m = m_;
  bool hasUnneeded = false;
  for (const Id id : std::views::reverse(insts)) {
    const Inst& inst = m[id];
    if (marks[id.raw] != live) {
      if (const Effect effect = effectOf(m, inst);
          effect == Effect::Pure || effect == Effect::Reads) {
        marks[id.raw] = live - 1;
        hasUnneeded = true;
        continue;
      }
    }
    m.forEachId(inst, [this, marks, live](Id operand) __attribute__((always_inline)) {
      if (std::exchange(marks[operand.raw], live) == live - 1) [[unlikely]]
        revive(operand);
    });
  }
  return hasUnneeded;
}

[[gnu::noinline]] void DeadCode::revive(Id inst) { revived_.push_back(inst); }

void DeadCode::run(Function& function) {
  if (marks_.size() < m_.bound()) marks_.resize(m_.bound() + m_.bound() / 8);
  live_ += 2;
  suspects_.clear();
  for (size_t index = function.blocks.size(); index-- > 0;) {
    std::vector<Id>& insts = function.blocks[index].insts;
    if (markBackwards(insts)) suspects_.push_back(&insts);
  }
  if (markBackwards(function.variables)) suspects_.push_back(&function.variables);
  while (!revived_.empty()) {
    const Id inst = revived_.back();
    revived_.pop_back();
    markBackwards({inst});
  }
  for (std::vector<Id>* insts : suspects_) {
    std::erase_if(*insts, [&](Id inst) { return marks_[inst.raw] == live_ - 1; });
  }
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
  const auto hasPointerPart = [&](Id type) {
    bool has = false;
    m_.forEachId(m_[type], [&](Id part) { has |= isPointer(m_, part); });
    return has && partType(m_, type);
  };
  if (m_.mayHave(Op::SpecConstantOp) || std::ranges::any_of(m_.types(), hasPointerPart)) {
    for (Id id{1}; id.raw < m_.bound(); ++id.raw) {
      if (isMarked(id) && isConstantOp(m_.opOf(id))) use(id);
    }
  }
  for (const Id id : m_.executionModes) use(id);
  for (const Id id : m_.trailer) use(id);
  for (const Id id : m_.globals) {
    if (isMarked(id) || !isRemovableGlobal(id)) use(id);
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

  const auto mayBeDead = [&](Id id) { return !isMarked(id) && isRemovableGlobal(id); };
  if (std::none_of(m_.globals.begin(), m_.globals.end(), mayBeDead)) return;
  const IdSet used = findUsedGlobals();
  std::erase_if(m_.globals, [&](Id id) { return !used.contains(id); });
  for (const Id id : m_.entryPoints) {
    const Inst& entryPoint = m_[id];
    const Operands interface = view::EntryPoint{entryPoint}.interface();
    std::vector<Operand> kept(entryPoint.operands().begin(), interface.begin());
    std::copy_if(interface.begin(), interface.end(), std::back_inserter(kept),
                 [&](Operand variable) { return used.contains(variable.id()); });
    if (kept.size() != entryPoint.size) m_.define(id, Op::EntryPoint, {}, kept);
  }
}

void removeUncalledFunctions(Module& m) {
  if (m.entryPoints.empty() || m.functions.size() <= m.entryPoints.size()) return;
  CallGraph graph(m, CallGraph::Roots::Visible);
  std::erase_if(m.functions, [&](const Function& each) { return !graph.find(each.id)->isReached; });
}

void deadCode(Module& m, const PassContext& context) {
  DeadCode remover(m);
  for (Function& function : m.functions) remover.run(function);
  if (context.target.isShader) removeUncalledFunctions(m);
  if (context.options.optimize || context.target.isShader) remover.removeGlobals();
}

}  // namespace spirula::opt
