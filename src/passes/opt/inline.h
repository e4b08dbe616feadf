// Inlining, and removal of the functions that are not needed afterwards.
#pragma once

#include "analysis/call_graph.h"
#include "passes/context.h"

namespace spirula::opt {

class DebugInfo;

struct InlinePolicy {
  CallGraph::Roots roots = CallGraph::Roots::Visible;
  // Refuse recursion, and inline what inline_pointers.h says a shader cannot call.
  bool forLogicalAddressing = false;
  // Also inline functions that are short, called once or marked `Inline`, but not `DontInline`.
  bool wherePaying = false;
  // The module has merges: leave the calls whose inlining would break them.
  bool keepsMerges = false;
  // The optimiser is yet to run, so longer functions count as short. Pre-legal ones are promoted
  // first.
  bool isEarly = false;
  DebugInfo* debug = nullptr;         // If the module has debug instructions.
  bool keepsSourceVariables = false;  // As for `Promoter`.
};

// Works from the callers down, so the time is linear in the size of the result.
void applyInlining(Module& m, const InlinePolicy& policy);

// For pre-legal IR. Guarantees: a shader has no recursion, no `ByVal` argument that is still to be
// copied, only calls that `logicalPointers` can take, and only the functions that its entry points
// reach.
void inlineCalls(Module& m, const PassContext& context);
// For the functions in which legalisation puts its longer expansions.
void inlineHelpers(Module& m, const PassContext& context);

}  // namespace spirula::opt
