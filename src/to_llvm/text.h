// LLVM IR as text, which LLVM's own reader and printer make from our bitcode.
#pragma once

#include <string>
#include <string_view>

namespace spirula::to_llvm {

std::string printBitcode(std::string_view bitcode, bool skipTearDown);

}  // namespace spirula::to_llvm
