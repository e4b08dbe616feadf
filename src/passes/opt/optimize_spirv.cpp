#include "passes/opt/optimize_spirv.h"

#include <algorithm>

#include "passes/opt/branches.h"
#include "passes/opt/inline.h"
#include "passes/opt/promote.h"
#include "passes/opt/simplify.h"

namespace spirula::opt {
namespace {

// Debug instructions name values, variables and functions, and may stand among phis.
bool hasDebugInstructions(const Module& m) {
  for (Id id{1}; id.raw < m.bound(); ++id.raw) {
    if (m.opOf(id) != Op::ExtInstImport) continue;
    const std::string_view name = readString(m[id].operands());
    if (name.find("DebugInfo") != std::string_view::npos || name == "SPIRV.debug") return true;
  }
  return false;
}

}  // namespace

void optimizeSpirv(Module& m, const PassContext&) {
  if (hasDebugInstructions(m)) return;
  const auto has = [&](Capability each) {
    return std::ranges::find(m.capabilities, each) != m.capabilities.end();
  };
  const FoldOptions options = withLegalTypes(
      {.roundsToNearest = roundsToNearest(m), .spreadsUndefined = has(Capability::Kernel)}, has);

  for (Function& function : m.functions) {
    if (!function.blocks.empty()) removeUnreachable(m, function);
  }
  // A module that shows nothing to the outside is a fragment, all of which is wanted.
  const bool isFragment = m.entryPoints.empty();
  applyInlining(m, {.roots = isFragment ? CallGraph::Roots::All : CallGraph::Roots::Visible,
                    .wherePaying = true,
                    .keepsMerges = true});

  DeadCode deadCode(m);
  Replacements promoted;
  Simplifier simplifier(m, options, false);
  for (Function& function : m.functions) {
    if (function.blocks.empty()) continue;
    promoteTypedIn(m, function, promoted);
    simplifier.run(function);
    deadCode.run(function);
  }
  if (!isFragment) deadCode.removeGlobals();
}

}  // namespace spirula::opt
