// LLVM's attributes, from a function's control mask and the decorations of its parameters.
#pragma once

#include "to_llvm/translator.h"

namespace spirula::to_llvm {

// Adds to those that the list has. `isBuiltin` is for a function that raising has declared.
void addAttributes(Translator& t, const Function& function, const Type* signature, bool isBuiltin,
                   bc::AttributeList& list);

}  // namespace spirula::to_llvm
