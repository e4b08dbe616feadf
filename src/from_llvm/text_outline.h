// A quick scan of textual LLVM IR, ahead of LLVM's parser.
#pragma once

#include <string_view>
#include <unordered_map>

#include "from_llvm/assembler.h"

namespace spirula::from_llvm {

// Where each symbol is defined or declared, by its name without `@` and quotes.
using TextOutline = std::unordered_map<std::string_view, TextPlace>;

// Also refuses what would overflow the stack in LLVM, which recurses over nested brackets and over
// named types that hold one another.
TextOutline outlineText(std::string_view text);

}  // namespace spirula::from_llvm
