// `printf` in a shader. docs/kernel-interface.md has the layout of the buffer.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

// Needs: strings are passed to no function, and are in no local variable.
// Guarantees: a shader has no `printf`. Each writes a record to a buffer that the interface lists
// with the formats, or with `--printf debug` has become NonSemantic.DebugPrintf.
void printfCalls(Module& m, const PassContext& context);

}  // namespace spirula::legalize
