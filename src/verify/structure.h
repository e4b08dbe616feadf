// Structured control flow, as shaders must have it.
#pragma once

#include "verify/context.h"

namespace spirula::verifier {

// Needs: the function's branches and merges have passed their checks.
void checkStructure(Context& c, const Function& function);

}  // namespace spirula::verifier
