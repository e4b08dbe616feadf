#include "passes/opt/optimize_spirv.h"

#include <algorithm>

#include "passes/opt/branches.h"
#include "passes/opt/inline.h"
#include "passes/opt/optimize_spirv_blocks.h"
#include "passes/opt/promote.h"
#include "passes/opt/simplify.h"

namespace spirula::opt {
namespace {

// Whether two loads may differ in ways that their operands and the writes between them do not show.
bool decoratesLoads(const Module& m) {
  for (Id id{1}; id.raw < m.bound(); ++id.raw) {
    const Inst& note = m[id];
    if (note.op != Op::Decorate && note.op != Op::MemberDecorate) continue;
    switch (note.op == Op::Decorate ? view::Decorate{note}.decoration
                                    : view::MemberDecorate{note}.decoration) {
    case Decoration::Volatile:
    case Decoration::Coherent:
    case Decoration::NonUniform:
    case Decoration::Aliased:
    case Decoration::AliasedPointer: return true;
    default: break;
    }
  }
  return false;
}

// By function: the Private variables that only it uses, if it is an entry point and so runs once.
IdHashMap<std::vector<Id>> findOwnPrivates(const Module& m) {
  IdHashMap<std::vector<Id>> owned;
  IdHashMap<Id> users;  // A variable that several use has itself.
  for (const Id global : m.globals) {
    if (m.opOf(global) == Op::Variable &&
        view::Variable{m[global]}.storage == StorageClass::Private)
      users[global] = {};
  }
  if (users.empty()) return owned;
  const auto noteUses = [&](const Inst& inst, Id user) {
    m.forEachId(inst, [&](Id operand) {
      if (Id* known = users.find(operand))
        *known = user && (!*known || *known == user) ? user : operand;
    });
  };
  for (const Id global : m.globals) {
    if (m.opOf(global) != Op::ExtInst) noteUses(m[global], {});
  }
  for (const Function& function : m.functions)
    forEachInst(m, function, [&](Id, const Inst& inst) { noteUses(inst, function.id); });
  for (const Id entryPoint : m.entryPoints) owned[view::EntryPoint{m[entryPoint]}.function];
  for (const Id global : m.globals) {
    if (std::vector<Id>* own = owned.find(users.get(global))) own->push_back(global);
  }
  return owned;
}

}  // namespace

void optimizeSpirv(Module& m, const PassContext&) {
  const auto has = [&](Capability each) {
    return std::ranges::find(m.capabilities, each) != m.capabilities.end();
  };
  const FoldOptions options = withLegalTypes(
      {.roundsToNearest = roundsToNearest(m), .spreadsUndefined = has(Capability::Kernel)}, has);
  Simplifier simplifier(m, options, !decoratesLoads(m));
  DebugInfo debug(m);
  Replacements replacements;
  const auto optimize = [&](Function& function, Ids privates, DeadCode& deadCode) {
    promoteTypedIn(m, function, replacements, privates, &debug);
    simplifier.run(function);
    debug.dropDeadCode(function, deadCode);
    if (dropEmptySelections(m, function, replacements, debug))
      debug.dropDeadCode(function, deadCode);
  };

  for (Function& function : m.functions) {
    if (function.blocks.empty()) continue;
    if (debug.isPresent()) debug.absorb(function);
    removeUnreachable(m, function);
  }
  // The inliner goes by the size that a function has after all this.
  if (m.mayHave(Op::FunctionCall)) {
    DeadCode deadCode(m);
    for (Function& function : m.functions) {
      if (!function.blocks.empty()) optimize(function, {}, deadCode);
    }
  }
  // A module that shows nothing to the outside is a fragment, all of which is wanted.
  const bool isFragment = m.entryPoints.empty();
  applyInlining(m, {.roots = isFragment ? CallGraph::Roots::All : CallGraph::Roots::Visible,
                    .wherePaying = true,
                    .keepsMerges = true,
                    .isEarly = true,
                    .debug = debug.isPresent() ? &debug : nullptr});

  DeadCode deadCode(m);
  const IdHashMap<std::vector<Id>> privates = findOwnPrivates(m);
  for (Function& function : m.functions) {
    if (function.blocks.empty()) continue;
    optimize(function, privates.get(function.id), deadCode);
    joinContinueTargets(m, function, replacements);
    if (debug.isPresent()) debug.restore(function);
  }
  if (!isFragment) deadCode.removeGlobals();
}

}  // namespace spirula::opt
