// An instruction has at most 65,535 words, and so a constant array fewer elements than a table may.
#pragma once

#include "from_llvm/data_layout.h"

namespace spirula::from_llvm {

// A constant with the same bytes, in which each array that is too long is a struct of shorter ones.
Id splitLongArrays(Module& m, DataLayout& layout, Id constant);

}  // namespace spirula::from_llvm
