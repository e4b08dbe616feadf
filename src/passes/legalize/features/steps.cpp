#include "passes/legalize/features/steps.h"

#include <algorithm>
#include <vector>

#include "ir/rewriter.h"

namespace spirula::legalize {
namespace {

bool allowsValue(const Target& target, OperandKind kind, uint32_t value) {
  const spec::Enumerant* found = spec::findEnumerant(kind, value);
  return found != nullptr && target.allows(found->availability);
}

bool allowsOperand(const Target& target, OperandKind kind, uint32_t word) {
  const spec::KindClass kindClass = spec::of(kind).kindClass;
  if (kindClass == spec::KindClass::ValueEnum) return allowsValue(target, kind, word);
  for (uint32_t rest = word; kindClass == spec::KindClass::BitEnum && rest != 0; rest &= rest - 1) {
    if (!allowsValue(target, kind, rest & (0 - rest))) return false;
  }
  return true;
}

}  // namespace

bool takesHint(const Target& target, const spec::Availability& availability) {
  if (!target.allows(availability)) return false;
  return target.api == Api::Universal || availability.version == spirvVersion(0) ||
         std::ranges::any_of(availability.extensions,
                             [&](Extension extension) { return target.allows(extension); });
}

bool allowsEnumerant(const Target& target, OperandKind kind, uint32_t value, Operands parameters) {
  if (!allowsValue(target, kind, value)) return false;
  const auto specs = spec::findEnumerant(kind, value)->parameters;
  for (size_t index = 0; index < std::min(specs.size(), parameters.size()); ++index) {
    // No enumerant follows a string.
    if (specs[index].kind == OperandKind::LiteralString) break;
    if (!allowsOperand(target, specs[index].kind, parameters[index].word)) return false;
  }
  return true;
}

void refuseExtension(const Target& target, Loc loc, Extension extension, std::string_view what) {
  if (target.isShader) fail(loc, "{} is not possible in a shader", what);
  fail(loc, "{} needs an extension; allow it with --ext {}", what, spec::nameOf(extension));
}

std::optional<Use> findUse(const Module& m, FunctionRef<bool(Id)> wanted) {
  std::optional<Use> found;
  IdSet seen;
  std::vector<Id> pending;
  const auto search = [&](Id user, const Inst& inst) {
    for (pending = {user}; !pending.empty() && !found;) {
      const Id holder = pending.back();
      pending.pop_back();
      m.forEachId(m[holder], [&](Id operand) {
        if (!found && wanted(operand)) found = Use{operand, inst.loc};
        const Op op = m.opOf(operand);
        if ((isConstantOp(op) || isVariableOp(op)) && seen.insert(operand)) {
          pending.push_back(operand);
        }
      });
    }
  };
  for (const Function& function : m.functions) forEachInst(m, function, search);
  for (const Id global : m.globals) {
    if (linkageOf(m, global)) search(global, m[global]);
  }
  return found;
}

}  // namespace spirula::legalize
