// A `ByVal` parameter points to a copy that the call makes. A shader's calls make none, nor does a
// call that is inlined.
#pragma once

#include "analysis/call_graph.h"

namespace spirula::opt {

// The type of the copy, if the parameter is `ByVal` and that is known.
Id copiedType(const Module& m, Id param);

// Copies such arguments before each call for which `isWanted` holds, unless nothing could tell the
// copy from the original. Likewise drops a local variable that is only ever a copy of such a
// parameter or, in a shader, of a constant. A shader's that are only read get `NoWrite`.
void copyByValueArguments(Module& m, CallGraph& graph, FunctionRef<bool(Id call)> isWanted,
                          bool isShader);

}  // namespace spirula::opt
