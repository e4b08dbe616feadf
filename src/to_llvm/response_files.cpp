#include "to_llvm/response_files.h"

#include <llvm/Support/Allocator.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>

#include <algorithm>

#include "support/diagnostics.h"

namespace spirula {

std::vector<std::string> expandResponseFiles(std::span<const char* const> words) {
  if (std::ranges::none_of(words, [](const char* word) { return word[0] == '@'; }))
    return {words.begin(), words.end()};
  llvm::SmallVector<const char*> all(words.begin(), words.end());
  llvm::BumpPtrAllocator storage;
  llvm::cl::ExpansionContext context(storage, llvm::cl::TokenizeGNUCommandLine);
  if (llvm::Error error = context.expandResponseFiles(all))
    fail({}, "{}", llvm::toString(std::move(error)));
  return {all.begin(), all.end()};
}

}  // namespace spirula
