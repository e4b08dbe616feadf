#include "emit/debug/placement.h"

#include <algorithm>
#include <set>

#include "emit/debug/lines.h"
#include "ir/declaration_views.h"
#include "ir/rewriter.h"

namespace spirula::debug {

Id lineAt(Module& m, Info& info, Ref node, Site site) {
  const Node& place = info[node];
  const Id file = stringOf(m, place.file != 0 ? info[place.file].name : "");
  return withSite(m, lineOf(m, file, place.line, 0), info.addSite(std::move(site)));
}

void bindVariable(Module& m, Info& info, Id holder, Ref variable, Ref call) {
  Inst& inst = m[holder];
  if (isVariableOp(inst.op) || inst.op == Op::FunctionParameter) {
    if (!isSited(m, inst.line) || info.site(SitedLine{m[inst.line]}.site).variables.empty())
      inst.line = lineAt(m, info, variable, {info[variable].scope, call});
  }
  if (!isSited(m, inst.line)) return;
  Site site = info.site(SitedLine{m[inst.line]}.site);
  if (site.call != call || info.functionOf(site.scope) != info.functionOf(variable)) return;
  if (std::ranges::find(site.variables, variable) != site.variables.end()) return;
  site.variables.push_back(variable);
  inst.line = withSite(m, inst.line, info.addSite(std::move(site)));
}

Placement::Placement(const Module& m, Info& info) : m_(m), info_(info) {
  for (const Function& function : m.functions) describe(function);
  for (const Id global : m.globals) {
    if (!isVariableOp(m.opOf(global))) continue;
    for (const Ref variable : variablesAt(m[global].line)) {
      if (holds(global, info_[variable].type)) holders_[Id{variable}] = global;
    }
  }
}

Ref Placement::fileOf(Id line) {
  const Id name = view::Line{m_[line]}.file;
  Ref& file = files_[name];
  if (file == 0) file = info_.file(view::Text{m_[name]}.text);
  return file;
}

void Placement::describe(const Function& function) {
  if (function.blocks.empty()) return;
  Id first = m_[function.id].line;
  const Ref own = first ? info_.site(SitedLine{m_[first]}.site).scope : 0;
  if (info_.is(own, Kind::Function) && !std::exchange(isTaken_[Id{own}], true)) {
    functions_[function.id] = own;
    return;
  }
  forEachInst(function, [&](Id id) { first = first ? first : m_[id].line; });
  if (!first) return;
  const Ref file = fileOf(first), signature = info_.add({Kind::Signature});
  functions_[function.id] = info_.add({.kind = Kind::Function,
                                       .name = std::string(nameOf(m_, function.id)),
                                       .file = file,
                                       .line = view::Line{m_[first]}.line,
                                       .type = signature});
}

// The same chain of calls, with `outer` around its outermost.
Ref Placement::rebase(Ref call, Ref outer) {
  if (outer == 0) return call;
  std::vector<Ref> chain;
  for (; call != 0; call = info_[call].type) chain.push_back(call);
  for (; !chain.empty(); chain.pop_back())
    outer = info_.call(info_[chain.back()].line, info_[chain.back()].scope, outer);
  return outer;
}

// For the OpLine of a call that we have inlined.
Ref Placement::callAt(Id line) {
  std::vector<Id> chain;
  for (; line && !calls_.contains(line); line = SitedLine{m_[line]}.call) chain.push_back(line);
  Ref outer = line ? calls_.get(line) : 0;
  for (; !chain.empty(); chain.pop_back()) {
    const Inst& inst = m_[chain.back()];
    const Site& site = info_.site(SitedLine{inst}.site);
    // Two calls in one line are two instances of the callee, so this is a node of its own.
    outer = info_.add({.kind = Kind::Call,
                       .line = view::Line{inst}.line,
                       .column = view::Line{inst}.column,
                       .scope = site.scope,
                       .type = rebase(site.call, outer)});
    calls_[chain.back()] = outer;
  }
  return outer;
}

Scope Placement::scopeOf(Id line, Ref function) {
  if (!isSited(m_, line)) return {function};
  const SitedLine sited{m_[line]};
  const Site& site = info_.site(sited.site);
  if (site.scope == 0) return {function};
  Scope result{site.scope, rebase(site.call, callAt(sited.call))};
  Ref outermost = result.scope;
  for (Ref call = result.call; call != 0; call = info_[call].type) outermost = info_[call].scope;
  if (info_.functionOf(outermost) != function)
    result.call = rebase(result.call, info_.call(info_[function].line, function, 0));
  return result;
}

std::span<const Ref> Placement::variablesAt(Id line) const {
  if (!isSited(m_, line)) return {};
  return info_.site(SitedLine{m_[line]}.site).variables;
}

// Legalisation may have split, widened or reshaped it, and a debugger would then show nonsense.
bool Placement::fits(Ref type, Id irType) const {
  type = info_.underlying(type);
  if (type == 0 || !irType) return false;
  const Node& node = info_[type];
  switch (node.kind) {
  case Kind::Basic:
  case Kind::Enum: {
    const bool isReal = node.kind == Kind::Basic && node.detail == kFloat;
    return !isVector(m_, irType) && !isPointer(m_, irType) && isReal == isFloat(m_, irType) &&
           node.size == bitWidth(m_, irType);
  }
  case Kind::Pointer: return isPointer(m_, irType) && m_.memoryModel == MemoryModel::OpenCL;
  case Kind::Array:
  case Kind::Vector:
    return m_.opOf(irType) != Op::TypeStruct && partCount(m_, irType) == node.size &&
           fits(node.type, partType(m_, irType));
  default: return false;
  }
}

// A kernel's memory has the source's bytes, whatever its type.
bool Placement::holds(Id variable, Ref type) const {
  return m_.memoryModel == MemoryModel::OpenCL || fits(type, dataTypeOf(m_, variable));
}

std::vector<Binding> Placement::bindingsOf(const Function& function) {
  std::vector<Binding> bindings;
  std::set<std::pair<Ref, Ref>> inMemory;  // Variables and calls.
  const Ref own = functionOf(function.id);
  const auto add = [&](Id holder, bool isAddress) {
    for (const Ref variable : variablesAt(m_[holder].line)) {
      const Ref type = info_[variable].type;
      const Scope scope{info_[variable].scope, scopeOf(m_[holder].line, own).call};
      const bool counts =
          isAddress ? holds(holder, type) && inMemory.emplace(variable, scope.call).second
                    : fits(type, m_.typeOf(holder)) && !inMemory.contains({variable, scope.call});
      if (counts && info_.is(variable, Kind::Local))
        bindings.push_back({variable, scope, holder, isAddress});
    }
  };
  for (const Id variable : function.variables) add(variable, true);
  for (const Id param : function.params) add(param, false);
  for (const Block& block : function.blocks) {
    // What a pass makes of an instruction has its line, and the last of that is its value.
    for (size_t index = 0; index + 1 < block.insts.size(); ++index) {
      const Id id = block.insts[index];
      if (m_[id].line != m_[block.insts[index + 1]].line) add(id, isVariableOp(m_.opOf(id)));
    }
  }
  return bindings;
}

}  // namespace spirula::debug
