#include "passes/opt/opt.h"

#include <algorithm>
#include <optional>

#include "passes/opt/branches.h"
#include "passes/opt/inline.h"
#include "passes/opt/narrow.h"
#include "passes/opt/promote.h"
#include "passes/opt/simplify.h"

namespace spirula::opt {
namespace {

bool roundsToNearest(const Module& m) {
  return std::ranges::none_of(m.executionModes, [&](Id id) {
    const auto mode = m[id].as<ExecutionMode>(1);
    return mode == ExecutionMode::RoundingModeRTZ || mode == ExecutionMode::RoundingModeRTPINTEL ||
           mode == ExecutionMode::RoundingModeRTNINTEL;
  });
}

// With arithmetic on every type.
FoldOptions foldOptionsFor(const Module& m, const Target& target) {
  return {.roundsToNearest = roundsToNearest(m),
          .spreadsUndefined = !target.isShader,
          .prefersNarrowIndices = target.isShader};
}

FoldOptions withLegalTypes(FoldOptions options, FunctionRef<bool(Capability)> has) {
  options.hasInt8 = has(Capability::Int8);
  options.hasInt16 = has(Capability::Int16);
  options.hasFloat16 = has(Capability::Float16);
  options.hasOtherFloats = false;
  return options;
}

bool hasIntegers(const Module& m, FunctionRef<bool(uint32_t width)> ofWidth) {
  return std::ranges::any_of(m.types(), [&](Id type) {
    return m.opOf(type) == Op::TypeInt && ofWidth(bitWidth(m, type));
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
  std::optional<Simplifier> simplifier;
  // `finish` simplifies too. Doing it here as well pays only where it may free a variable, or spare
  // a shader the emulation of an integer.
  const bool mayEmulate =
      target.isShader && hasIntegers(m, [](uint32_t width) { return width != 32; });
  for (Function& function : m.functions) {
    if (function.blocks.empty() || (!target.isShader && function.variables.empty())) continue;
    const bool simplifies = optimize && (mayEmulate || !function.variables.empty());
    promoter.run(function, deadCode);
    if (simplifies && !simplifier) simplifier.emplace(m, foldOptionsFor(m, target), true);
    if (simplifies) simplifier->run(function);
    deadCode.run(function);
    // Folding may have made an index constant.
    if (simplifies && promoter.run(function, deadCode)) deadCode.run(function);
  }
  if (target.isShader) deadCode.removeGlobals();
}

void finish(Module& m, const Target& target, bool optimize) {
  const FoldOptions options = withLegalTypes(foldOptionsFor(m, target),
                                             [&](Capability each) { return target.allows(each); });
  // Legalisation puts its longer expansions in functions.
  if (optimize && m.mayHave(Op::FunctionCall)) inlineCalls(m, {.wherePaying = true});

  DeadCode deadCode(m);
  Replacements promoted;
  Simplifier simplifier(m, options, true);
  Narrower narrower(m);
  const bool narrows = target.isShader && target.allows(Capability::Int64) &&
                       hasIntegers(m, [](uint32_t width) { return width == 64; });
  for (Function& function : m.functions) {
    if (function.blocks.empty()) continue;
    if (optimize) {
      // Legalisation turns a math function's pointer argument into a store.
      if (target.isShader) promoteTyped(m, function, promoted);
      if (narrows) narrower.run(function);
      simplifier.run(function);
    }
    deadCode.run(function);
  }
  if (optimize || target.isShader) deadCode.removeGlobals();
}

void optimizeModule(Module& m) {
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
