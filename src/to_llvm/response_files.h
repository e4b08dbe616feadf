// Response files, as LLVM's tools read them.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace spirula {

// Each word `@FILE` becomes the words in that file, which may name further files. Fails if one
// names itself or cannot be read; a file that does not exist leaves its word as it is.
std::vector<std::string> expandResponseFiles(std::span<const char* const> words);

}  // namespace spirula
