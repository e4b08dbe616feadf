#include "verify/context.h"

#include <algorithm>

#include "ir/first_use.h"

namespace spirula::verifier {

void complain(const char* complaint) { reject("{}", complaint); }

Context::Context(const Module& module, const GlobalOrder& order, const Target& goal,
                 Diagnostics& sink)
    : m(module),
      globals(order),
      target(goal),
      isVulkan(goal.api == Api::Vulkan),
      isOpenCl(goal.api == Api::OpenCL),
      uses(module),
      diagnostics_(&sink),
      definitions_(module.bound()),
      facts_(1) {
  for (const Capability capability : m.capabilities) capabilities.insertWithImplied(capability);
  isShader = has(Capability::Shader);
}

Context::Context(const Context& main, Helper)
    : m(main.m),
      globals(main.globals),
      target(main.target),
      isVulkan(main.isVulkan),
      isOpenCl(main.isOpenCl),
      capabilities(main.capabilities),
      isShader(main.isShader),
      uses(m),
      diagnostics_(nullptr),
      definitions_(m.bound()),
      facts_(main.facts_) {
  for (const Id id : globals.insts) (*this)[id] = main[id];
  for (const Function& each : m.functions) (*this)[each.id] = main[each.id];
}

void Context::takeFindings(const Context& helper) {
  uses.append(helper.uses);
  localVariables += helper.localVariables;
  for (const Function& each : m.functions) {
    if (const RestrictedUses* found = helper.restrictedUses.find(each.id)) {
      restrictedUses[each.id] = *found;
    }
  }
  for (const Id type : m.types()) {
    if (helper.usedAddressTypes.contains(type)) usedAddressTypes[type] = true;
  }
  for (uint32_t index = 0; index < definitions_.size(); ++index) {
    const Definition theirs = helper.definitions_[index];
    if (theirs.block == 0) continue;
    if (definitions_[index].role != Role::Unseen && theirs.role == Role::Value) {
      report(Severity::Error, Id{index}, "it stands in two places");
    }
    definitions_[index] = theirs;
  }
}

bool Context::hasExtension(std::string_view name) const {
  return std::find(m.extensions.begin(), m.extensions.end(), name) != m.extensions.end();
}

std::string Context::cite(Vuid rule) const {
  return isVulkan && rule != nullptr ? fmt::format(" [VUID-StandaloneSpirv-{}]", rule) : "";
}

void Context::complainOf(Vuid rule, const char* complaint) const {
  reject("{}{}", complaint, cite(rule));
}

void Context::addType(const TypeFacts& facts) {
  (*this)[facts.id] = Definition{.role = Role::Type, .facts = facts_.size()};
  facts_.push_back(facts);
  facts_.back().sortOfValues = newSort();
}

const TypeFacts& Context::needType(Id type, std::string_view what) const {
  if ((*this)[type].role != Role::Type) reject("{} must be a type", what);
  return facts(type);
}

const TypeFacts& Context::needPointer(Id value, std::string_view what) const {
  const TypeFacts& type = typeOf(value);
  if (!type.isPointer()) reject("{} is {}, but must be a pointer", what, name(type));
  return type;
}

void Context::explainOtherType(Id type, Id wanted, std::string_view what) const {
  const std::string given = name(type);
  const std::string expected = name(wanted);
  if (given != expected) reject("{} is {}, but must be {}", what, given, expected);
  reject("{} is not the {} that it must be: their decorations or declarations differ", what, given);
}

void Context::explainNoInt(const TypeFacts& type, std::string_view what, uint32_t width) const {
  reject("{} is {}, but must be an integer{}", what, name(type),
         width == 0 ? "" : fmt::format(" of {} bits", width));
}

std::string Context::name(Id type) const {
  return (*this)[type].role == Role::Type ? describeType(m, type) : "no value";
}

bool Context::attempt(Id subject, FunctionRef<void()> check, Severity severity) {
  try {
    check();
    return true;
  } catch (const Failure& failure) {
    report(severity, subject, failure.message);
    return false;
  }
}

void Context::report(Severity severity, Id subject, std::string_view message) {
  if (diagnostics_ == nullptr) throw HelperGivesUp{};
  setsPrecedent = false;
  hasFaults_ |= severity == Severity::Error;
  if (diagnostics_->drops(severity)) return;
  if (!subject) {
    const Loc loc = m.entryPoints.empty() ? Loc{} : m[m.entryPoints[0]].loc;
    return diagnostics_->report(severity, loc, std::string(message));
  }
  const Loc loc = locate(subject);
  const std::string op = fmt::format("Op{}", spec::nameOf(m.opOf(subject)));
  // A place in a binary names its instruction already.
  const bool isNamed = diagnostics_->locate(loc).context.ends_with("(" + op + ")");
  diagnostics_->report(severity, loc,
                       isNamed ? std::string(message) : fmt::format("{}: {}", op, message));
}

Loc Context::locate(Id subject) const {
  const Loc found = placeOf(m, globals, subject);
  return found || function == nullptr ? found : m[function->id].loc;
}

}  // namespace spirula::verifier
