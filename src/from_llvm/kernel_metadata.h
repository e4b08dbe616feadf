// What metadata says about kernels, their arguments and the module.
#pragma once

#include "from_llvm/context.h"
#include "from_llvm/symbols.h"
#include "ir/builder.h"

namespace spirula::from_llvm {

// `b` stands in the function's entry block.
void applyFunctionMetadata(Builder& b, Context& context, const Symbol& symbol,
                           const Attachments& attachments);

// The source language, and `!spirv.ExecutionMode`. Call it last: it also drops each execution mode
// that repeats an earlier one.
void applyModuleMetadata(Context& context, const Symbols& symbols);

}  // namespace spirula::from_llvm
