// CUDA's `printf`, which clang turns into `vprintf(format, arguments)`.
#pragma once

#include <string_view>

#include "ir/builder.h"

namespace spirula::from_llvm {

// `arguments` points to the values as C promotes them, each at its natural alignment.
Id lowerPackedPrintf(Builder& b, std::string_view format, Id arguments);

}  // namespace spirula::from_llvm
