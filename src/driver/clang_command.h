// Finding clang, and what to tell it.
#pragma once

#include <string>
#include <vector>

#include "driver/options.h"
#include "support/process.h"

namespace spirula {

// clang first looks for a header beside the file that includes it. For "-" that is the working
// folder; beside this name for the same stream, there are none.
inline constexpr const char* kClangInput = "/dev/fd/0";

enum class LineTables : uint8_t { No, Yes };

// Empty, or it ends in a slash.
inline std::string folderOf(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

// All but the input, which lies in `folder`. The bitcode goes to standard output.
std::vector<std::string> clangArguments(const std::string& folder, const CompileOptions& options,
                                        LineTables lines);

// Runs $SPIRULA_CLANG, or else the newest clang on the path, with `text` as its standard input.
ProcessResult runClang(const std::vector<std::string>& arguments, std::string_view text);

}  // namespace spirula
