#include "passes/opt/optimize_spirv_debug.h"

#include <algorithm>
#include <ranges>

#include "ir/rewriter.h"
#include "support/limits.h"

namespace spirula::opt {
namespace {

// Among the arguments of a DebugDeclare or a DebugValue, of a DebugLine, of a DebugScope, and of a
// DebugInlinedAt.
constexpr size_t kSubject = 1, kFirstLine = 1, kScope = 0, kScopesSite = 1, kSitesSite = 2;

Id optionalArgument(const view::ExtInst& inst, size_t index) {
  return index < inst.arguments.size() ? inst.argument(index) : Id{};
}

}  // namespace

DebugInfo::DebugInfo(Module& m) : m_(m) {
  if (!m.mayImportOtherSets()) return;
  for (Id id{1}; id.raw < m.bound(); ++id.raw) {
    if (m.opOf(id) != Op::ExtInstImport) continue;
    const std::string_view name = readString(m[id].operands());
    if (name == "DebugInfo") dialects_[id] = Dialect::First;
    if (name == "OpenCL.DebugInfo.100") dialects_[id] = Dialect::OpenCl;
    if (name.starts_with("NonSemantic.Shader.DebugInfo")) dialects_[id] = Dialect::NonSemantic;
  }
}

std::optional<DebugInfo::Kind> DebugInfo::kindOf(const Inst& inst) const {
  if (inst.op != Op::ExtInst || !dialects_.contains(view::ExtInst{inst}.set)) return std::nullopt;
  return static_cast<Kind>(view::ExtInst{inst}.number);
}

bool DebugInfo::describesVariable(const Inst& inst) const {
  return kindOf(inst) == Kind::Declare || kindOf(inst) == Kind::Value;
}

Id DebugInfo::declaredBy(const Inst& inst) const {
  return kindOf(inst) == Kind::Declare ? optionalArgument({inst}, kSubject) : Id{};
}

Id DebugInfo::make(const Inst& model, Kind kind, Operands arguments) {
  std::vector<Operand> operands{view::ExtInst{model}.set, static_cast<uint32_t>(kind)};
  operands.insert(operands.end(), arguments.begin(), arguments.end());
  return m_.create(Op::ExtInst, model.type, operands, model.loc);
}

Id DebugInfo::valueFor(const Inst& declaration, Id value) {
  const view::ExtInst given{declaration};
  if (dialects_.get(given.set) == Dialect::First) return {};
  std::vector<Operand> arguments(given.arguments.begin(), given.arguments.end());
  arguments[kSubject] = value;
  return make(declaration, Kind::Value, arguments);
}

bool DebugInfo::forgetValue(Inst& inst) {
  if (kindOf(inst) != Kind::Value) return false;
  const Id type = m_.typeOf(optionalArgument({inst}, kSubject));
  if (!type || m_.opOf(type) == Op::TypeVoid || isPointer(m_, type)) return false;
  inst.set(view::ExtInst::kArguments + kSubject, undefValue(m_, type));
  return true;
}

Id DebugInfo::tokenFor(const Position& position) {
  const Id token = m_.reserve();
  positions_[token] = position;
  return token;
}

void DebugInfo::absorb(Function& function, Block& block) {
  Position position;
  Id token;
  std::vector<Id> phis;  // Debug instructions may stand among them.
  std::erase_if(block.insts, [&](Id id) {
    Inst& inst = m_[id];
    if (isVariableOp(inst.op)) {
      function.variables.push_back(id);
      return true;
    }
    const std::optional<Kind> kind = kindOf(inst);
    if (!kind || describesVariable(inst)) {
      if (std::exchange(position.line, inst.line) != inst.line || !token)
        token = tokenFor(position);
      inst.line = token;
      if (inst.op == Op::Phi) phis.push_back(id);
      return inst.op == Op::Phi;
    }
    token = {};
    switch (*kind) {
    case Kind::Scope: position.scope = id; break;
    case Kind::NoScope: position.scope = {}; break;
    case Kind::Line: position.debugLine = id; break;
    case Kind::NoLine: position.debugLine = {}; break;
    case Kind::FunctionDefinition: definitions_[function.id] = id; break;
    default: m_.globals.push_back(id);  // It describes the source, not this place.
    }
    return true;
  });
  block.insts.insert(block.insts.begin(), phis.begin(), phis.end());
}

void DebugInfo::absorb(Function& function) {
  for (Block& block : function.blocks) absorb(function, block);
}

// What to emit so that a scope or a line is in force, if anything.
Id DebugInfo::switchTo(Id wanted, Id& current, Kind ending) {
  const Id before = std::exchange(current, wanted);
  if (!wanted) return before ? make(m_[before], ending, {}) : Id{};
  const bool isSame = before && std::ranges::equal(m_[before].operands(), m_[wanted].operands());
  return isSame ? Id{} : m_.clone(wanted);
}

void DebugInfo::restore(Function& function) {
  std::vector<Id> insts;
  Id definition = definitions_.get(function.id);
  for (Block& block : function.blocks) {
    Position current;
    for (const Id id : block.insts) {
      Inst& inst = m_[id];
      const Position position = inst.line ? positions_.get(inst.line) : current;
      inst.line = position.line;
      if (inst.op != Op::Phi) {
        for (const Id note : {switchTo(position.scope, current.scope, Kind::NoScope),
                              switchTo(position.debugLine, current.debugLine, Kind::NoLine),
                              std::exchange(definition, {})}) {
          if (!note) continue;
          m_[note].line = inst.line;
          insts.push_back(note);
        }
      }
      insts.push_back(id);
    }
    block.insts = std::exchange(insts, {});
  }
}

// The callee's scope may itself have been inlined, and the call then ends its chain of sites.
Id DebugInfo::scopeInlinedAt(Id scope, const Position& call) {
  const view::ExtInst inner{m_[scope]}, outer{m_[call.scope]};
  const Dialect dialect = dialects_.get(inner.set);
  if (inner.arguments.empty() || outer.arguments.empty()) return scope;
  Operand line = call.line ? view::Line{m_[call.line]}.line : 0U;
  if (dialect == Dialect::NonSemantic) {
    const Id given = call.debugLine ? optionalArgument({m_[call.debugLine]}, kFirstLine) : Id{};
    line = given ? given : u32Constant(m_, line.word);
  }
  const auto addSite = [&](Operand siteLine, Id siteScope, Id next) {
    const Operand arguments[] = {siteLine, siteScope, next};
    return m_.globals.emplace_back(
        make(m_[scope], Kind::InlinedAt, std::span(arguments, next ? 3 : 2)));
  };
  std::vector<Id> chain;
  for (Id site = optionalArgument(inner, kScopesSite);
       kindOf(m_[site]) == Kind::InlinedAt && m_[site].size >= view::ExtInst::kArguments + 2 &&
       chain.size() < limits::kNestingDepth;
       site = optionalArgument({m_[site]}, kSitesSite)) {
    chain.push_back(site);
  }
  Id site = addSite(line, outer.argument(kScope), optionalArgument(outer, kScopesSite));
  for (const Id old : std::views::reverse(chain)) {
    const view::ExtInst given{m_[old]};
    site = addSite(given.arguments[0], given.argument(1), site);
  }
  return make(m_[scope], Kind::Scope, {inner.argument(kScope), site});
}

Id DebugInfo::inlinedAt(Id line, Id callLine) {
  Position position = positions_.get(line);
  const Position call = positions_.get(callLine);
  if (!position.scope) return callLine;
  if (!call.scope) return line;
  Id& token = inlinedLines_[{line, callLine}];
  if (!token) {
    Id& scope = inlinedScopes_[{position.scope, callLine}];
    if (!scope) scope = scopeInlinedAt(position.scope, call);
    position.scope = scope;
    token = tokenFor(position);
  }
  return token;
}

void DebugInfo::dropDeadCode(Function& function, DeadCode& deadCode) {
  if (!isPresent()) return deadCode.run(function);
  std::vector<std::vector<Id>> before;
  IdHashMap<uint8_t> isGone;
  forEachInst(function, [&](Id id) { isGone[id] = 1; });
  for (Block& block : function.blocks) {
    before.push_back(block.insts);
    std::erase_if(block.insts, [&](Id id) { return describesVariable(m_[id]); });
  }
  deadCode.run(function);
  forEachInst(function, [&](Id id) { isGone[id] = 0; });

  const auto isUnwanted = [&](Id id) {
    Inst& inst = m_[id];
    if (!describesVariable(inst)) return isGone.get(id) != 0;
    const Id subject = optionalArgument({inst}, kSubject);
    if (declaredBy(inst)) {
      const Op op = m_.opOf(subject);
      if (op != Op::FunctionParameter && !(isVariableOp(op) && isGone.contains(subject)))
        return true;
    } else if (isGone.get(subject) != 0) {
      forgetValue(inst);  // The debugger must not show the value before.
    }
    bool usesGone = false;
    m_.forEachId(inst, [&](Id operand) { usesGone |= isGone.get(operand) != 0; });
    return usesGone;
  };
  for (size_t index = 0; index < before.size(); ++index) {
    std::erase_if(before[index], isUnwanted);
    function.blocks[index].insts = std::move(before[index]);
  }
}

}  // namespace spirula::opt
