// A shader must inline a function that is given a struct with pointers in it, and such a context
// tends to be handed down through a whole program. A function that only reads a few of its fields
// can take those instead.
#pragma once

#include "analysis/call_graph.h"

namespace spirula::opt {

// Replaces each parameter for which `isWanted` holds by the values that are loaded through it,
// where nothing can change those during the call. Says whether it replaced any. Needs: no
// recursion, and no `ByVal` argument that is still to be copied.
bool passFields(Module& m, CallGraph& graph, FunctionRef<bool(Id param)> isWanted);

}  // namespace spirula::opt
