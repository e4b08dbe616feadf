// Refusals from code that does not know where in the input it stands. The nearest `locateFailures`
// supplies the place.
#pragma once

#include <string_view>
#include <utility>

#include "support/diagnostics.h"

namespace spirula::from_llvm {

// For well-formed input that cannot be compiled.
template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throwFailure({}, format, fmt::make_format_args(args...));
}

// For what LLVM never writes.
[[noreturn, gnu::cold, gnu::noinline]] inline void damaged(std::string_view problem) {
  refuse("the bitcode is damaged: {}", problem);
}

inline void require(bool condition, const char* problem) {
  if (!condition) [[unlikely]] {
    damaged(problem);
  }
}

// Runs `action`. A failure without a place gets the value that `where` has at that moment.
template <typename Action>
void locateFailures(const Loc& where, Action action) {
  try {
    action();
  } catch (Failure& failure) {
    if (!failure.loc) failure.loc = where;
    throw;
  }
}

}  // namespace spirula::from_llvm
