// Structured control flow, as shaders must have it.
#pragma once

#include "verify/flow.h"

namespace spirula::verifier {

// Of the function at hand, whose branches and merges must have passed their checks. It analyzes
// `flow` anew.
void checkStructure(Context& c, Flow& flow);

}  // namespace spirula::verifier
