// What it takes to inline a function whose merges must stay valid.
#pragma once

#include "analysis/call_graph.h"

namespace spirula::opt {

enum class Exits : uint8_t {
  One,  // A return that lies in no construct.
  // No return lies in a loop or a switch, so each can break from a switch around the body. That may
  // leave blocks without a successor, which a continue construct cannot have.
  Breaks,
  Other,
};

Exits exitsOf(const Module& m, const Function& function);

// The functions that may run inside a continue construct.
IdSet findCalledInContinues(const Module& m, const CallGraph& graph);

}  // namespace spirula::opt
