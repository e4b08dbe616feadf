// A quick scan of textual LLVM IR, ahead of LLVM's parser.
#pragma once

#include <string_view>
#include <unordered_map>

#include "from_llvm/text/assembler.h"

namespace spirula::from_llvm {

struct TextOutline {
  // Where each is defined or declared, by its name without `@` and quotes.
  std::unordered_map<std::string_view, TextPlace> symbols;
  // An upper bound on how long a chain of metadata can be. Real debug information has long ones.
  size_t metadataCount = 0;
};

// Also refuses what would overflow the stack in LLVM, which recurses over nested brackets, and over
// named types and aliases that refer to one another.
TextOutline outlineText(std::string_view text);

}  // namespace spirula::from_llvm
