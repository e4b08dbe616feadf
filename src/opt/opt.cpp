#include "opt/opt.h"

#include <algorithm>

#include "opt/branches.h"
#include "opt/inline.h"
#include "opt/narrow.h"
#include "opt/promote.h"
#include "opt/simplify.h"

namespace spirula::opt {
namespace {

FoldOptions foldOptionsFor(FunctionRef<bool(Capability)> has) {
  return {.hasInt8 = has(Capability::Int8),
          .hasInt16 = has(Capability::Int16),
          .hasFloat16 = has(Capability::Float16),
          .hasOtherFloats = false};
}

bool roundsToNearest(const Module& m) {
  return std::ranges::none_of(m.executionModes, [&](Id id) {
    const auto mode = m[id].as<ExecutionMode>(1);
    return mode == ExecutionMode::RoundingModeRTZ || mode == ExecutionMode::RoundingModeRTPINTEL ||
           mode == ExecutionMode::RoundingModeRTNINTEL;
  });
}

// Debug instructions name values, variables and functions, and may stand among phis.
bool hasDebugInstructions(const Module& m) {
  for (Id id{1}; id.raw < m.bound(); ++id.raw) {
    if (m.opOf(id) != Op::ExtInstImport) continue;
    const std::string_view name = m[id].string(0);
    if (name.find("DebugInfo") != std::string_view::npos || name == "SPIRV.debug") return true;
  }
  return false;
}

}  // namespace

void prepare(Module& m, const Target& target, bool optimize) {
  if (!target.isShader && !optimize) return;
  inlineCalls(m,
              {.roots = target.isShader ? CallGraph::Roots::EntryPoints : CallGraph::Roots::Visible,
               .forLogicalAddressing = target.isShader,
               .wherePaying = optimize});

  DeadCode deadCode(m);
  Promoter promoter(m, target.isShader);
  Simplifier simplifier(
      m, {.roundsToNearest = roundsToNearest(m), .prefersNarrowIndices = target.isShader}, true);
  for (Function& function : m.functions) {
    if (function.blocks.empty()) continue;
    // A kernel's legalisation gains little from it otherwise, and `finish` does the same work.
    if (!target.isShader && function.variables.empty()) continue;
    promoter.run(function, deadCode);
    if (optimize) simplifier.run(function);
    deadCode.run(function);
    // Folding may have made an index constant.
    if (optimize) promoter.run(function, deadCode);
  }
  if (target.isShader) deadCode.removeGlobals();
}

void finish(Module& m, const Target& target, bool optimize) {
  FoldOptions options = foldOptionsFor([&](Capability each) { return target.allows(each); });
  options.roundsToNearest = roundsToNearest(m);
  options.prefersNarrowIndices = target.isShader;
  // Legalisation puts its longer expansions in functions.
  if (optimize && m.mayHave(Op::FunctionCall)) inlineCalls(m, {.wherePaying = true});

  DeadCode deadCode(m);
  Replacements promoted;
  Simplifier simplifier(m, options, true);
  Narrower narrower(m);
  for (Function& function : m.functions) {
    if (function.blocks.empty()) continue;
    if (optimize) {
      // Legalisation turns a math function's pointer argument into a store.
      if (target.isShader) promoteTyped(m, function, promoted);
      simplifier.run(function);
    }
    deadCode.run(function);
    if (optimize && target.isShader && narrower.run(function)) {
      simplifier.run(function);
      deadCode.run(function);
    }
  }
  if (optimize || target.isShader) deadCode.removeGlobals();
}

void optimizeModule(Module& m) {
  if (hasDebugInstructions(m)) return;
  FoldOptions options = foldOptionsFor([&](Capability each) {
    return std::ranges::find(m.capabilities, each) != m.capabilities.end();
  });
  options.roundsToNearest = roundsToNearest(m);

  for (Function& function : m.functions) {
    if (!function.blocks.empty()) removeUnreachable(m, function);
  }
  // A module that shows nothing to the outside is a fragment, all of which is wanted.
  const bool isFragment = m.entryPoints.empty();
  inlineCalls(m, {.roots = isFragment ? CallGraph::Roots::All : CallGraph::Roots::Visible,
                  .wherePaying = true,
                  .keepsMerges = true});

  DeadCode deadCode(m);
  Replacements promoted;
  Simplifier simplifier(m, options, false);
  for (Function& function : m.functions) {
    if (function.blocks.empty()) continue;
    promoteTyped(m, function, promoted);
    simplifier.run(function);
    deadCode.run(function);
  }
  if (!isFragment) deadCode.removeGlobals();
}

}  // namespace spirula::opt
