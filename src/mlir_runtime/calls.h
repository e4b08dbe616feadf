// Lets one mlir-runner serve many calls of its program. Each runs in a copy of the process, so that
// it finds the globals as they were at first, and leaves no memory behind. The compiled host code
// and the launcher are shared. All here refuse with `fail`.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace spirula::mlir_runtime {

// See `run::Verb::Call`.
struct Call {
  std::string device{};
  size_t nextArgument = 0, nextResult = 0;

  void read(std::span<char> bytes);
  void write(std::string_view bytes);
};

// Returns once for each call, in the copy, whose exit status then tells how it went.
Call serveCalls();

}  // namespace spirula::mlir_runtime
