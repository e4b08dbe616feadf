// What every function of the C interface shares: flags in, a result out, and no exception.
#pragma once

#include <spirula/spirula.h>

#include <string>
#include <vector>

#include "driver/driver.h"
#include "driver/flags.h"
#include "support/diagnostics.h"
#include "support/function_ref.h"

namespace spirula::api {

struct Output {
  std::string name;
  std::string bytes;
};

struct Call {
  CompileOptions options;
  Arguments arguments;
  Source source;
  Diagnostics diagnostics;
  std::vector<Output> outputs;
};

// The binary, in the byte order that the call asks for.
std::string toBytes(std::vector<uint32_t> words, const Call& call);

// Runs `action` on a decoded copy of the input. Null if memory runs out.
spirula_result* perform(const void* input, size_t size, const char* const* flags,
                        FunctionRef<void(Call&)> action) noexcept;

}  // namespace spirula::api
