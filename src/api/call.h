// What every function of the C interface shares: flags in, a result out, and no exception.
#pragma once

#include <spirula/spirula.h>

#include <initializer_list>
#include <string>
#include <vector>

#include "driver/options.h"
#include "support/diagnostics.h"
#include "support/function_ref.h"

namespace spirula::api {

struct Output {
  std::string name;
  std::string bytes;
};

// Thrown for a flag's value that the function cannot take.
struct BadArgument {
  std::string message;
};

struct Call {
  CompileOptions options;
  std::vector<std::pair<std::string_view, std::string>> flags;
  Source source;
  Diagnostics diagnostics;
  std::vector<Output> outputs;

  bool has(std::string_view flag) const;
  // The flag's value, which must be one of `choices`; the first of them by default.
  std::string_view choice(std::string_view flag,
                          std::initializer_list<std::string_view> choices) const;
};

// Runs `action` on a decoded copy of the input. Null if memory runs out.
spirula_result* perform(const void* input, size_t size, const char* const* flags,
                        FunctionRef<void(Call&)> action) noexcept;

}  // namespace spirula::api
