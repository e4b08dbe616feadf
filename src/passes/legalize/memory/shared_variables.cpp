#include "passes/legalize/memory/shared_variables.h"

#include <utility>

#include "ir/views.h"
#include "passes/legalize/common/numbers_only.h"

namespace spirula::legalize {
namespace {

bool isWorkgroupMemory(const Module& m, Id variable) {
  return view::Variable{m[variable]}.storage == StorageClass::Workgroup;
}

}  // namespace

VariableSharer::VariableSharer(const Module& m) : m_(m) {
  // None stands for a use that cannot be patched.
  const auto noteUses = [&](const Inst& inst, Id function) {
    m.forEachId(inst, [&](Id operand) {
      if (m.opOf(operand) != Op::UntypedVariableKHR) return;
      const bool isPinned =
          !function || (inst.op == Op::EntryPoint && isWorkgroupMemory(m, operand));
      Id& user = users_[operand];
      user = isPinned || (user && user != function) ? operand : function;
    });
  };
  for (const Function& function : m.functions) {
    forEachInst(m, function, [&](Id, const Inst& inst) {
      if (!handlesOnlyNumbers(m, inst)) noteUses(inst, function.id);
    });
  }
  for (const Id entry : m.entryPoints) noteUses(m[entry], view::EntryPoint{m[entry]}.function);
  for (const Id global : m.globals) noteUses(m[global], {});
  for (Id id{1}; id.raw < m.bound(); ++id.raw) {
    if (isSpecConstantOp(m.opOf(id)) || isVariableOp(m.opOf(id))) noteUses(m[id], {});
  }
}

// The host knows a buffer by its name and its decorations, and workgroup memory not at all.
void VariableSharer::appendForm(std::vector<uint32_t>& key, Id kernel, Id variable) const {
  const bool isHidden = isWorkgroupMemory(m_, variable);
  const bool isBound = hasDecoration(m_, variable, Decoration::Binding);
  if (users_.get(variable) != kernel || (!isHidden && !isBound)) {
    key.insert(key.end(), {0, variable.raw});
    return;
  }
  const auto append = [&](const Inst& inst) {
    key.insert(key.end(), {static_cast<uint32_t>(inst.op), inst.size});
    for (const Operand operand : inst.operands()) key.push_back(operand.word);
  };
  append(m_[variable]);
  for (Id note = m_[variable].annotations; note; note = m_[note].annotations) {
    if (isBound || m_.opOf(note) != Op::Name) append(m_[note]);
  }
}

void VariableSharer::share(Id kernel, std::vector<uint32_t> call, const std::vector<Id>& variables,
                           Replacements& replacements) {
  for (const Id variable : variables) appendForm(call, kernel, variable);
  const auto [first, isNew] = firstCalls_.try_emplace(std::move(call), variables);
  if (isNew) return;
  const std::vector<Id>& others = first->second;
  for (size_t index = 0; index < variables.size(); ++index) {
    const Id own = variables[index], other = others[index];
    if (own == other) continue;
    // Two of a kernel's variables must not become one.
    if (fixed_.contains(own) || users_.get(other) == kernel || latestTakers_.get(other) == kernel)
      return;
  }
  for (size_t index = 0; index < variables.size(); ++index) {
    replacements.add(variables[index], others[index]);
    latestTakers_[others[index]] = kernel;
  }
}

}  // namespace spirula::legalize
