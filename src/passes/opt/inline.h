// Inlining, and removal of the functions that are not needed afterwards.
#pragma once

#include "analysis/call_graph.h"

namespace spirula::opt {

struct InlinePolicy {
  CallGraph::Roots roots = CallGraph::Roots::Visible;
  // Refuse recursion, and inline each function that takes or returns a pointer.
  bool forLogicalAddressing = false;
  // Also inline functions that are short, called once or marked `Inline`, but not `DontInline`.
  bool wherePaying = false;
  // The module has merges: leave the calls whose inlining would break them.
  bool keepsMerges = false;
};

// Works from the callers down, so the time is linear in the size of the result.
void inlineCalls(Module& m, const InlinePolicy& policy);

}  // namespace spirula::opt
