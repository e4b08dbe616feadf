// Running another program on bytes in memory.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spirula {

struct ProcessResult {
  bool succeeded;
  std::string output, errors;
};

// Runs the first of `programs` that is on the path, without a shell. Nothing if none is.
std::optional<ProcessResult> runProcess(std::span<const char* const> programs,
                                        const std::vector<std::string>& arguments,
                                        std::string_view input);

}  // namespace spirula
