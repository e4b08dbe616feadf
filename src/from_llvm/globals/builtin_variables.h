// Loads from `__spirv_BuiltIn*` variables.
#pragma once

#include "from_llvm/context.h"
#include "from_llvm/globals/symbols.h"

namespace spirula::from_llvm {

// Follows each variable's address through casts and offsets, and makes a ReadBuiltIn of each load.
// An address that is used in another way points to a local copy.
void readBuiltInVariables(Context& context, const IdHashMap<BuiltInVariable>& variables);

}  // namespace spirula::from_llvm
