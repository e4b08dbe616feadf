#include "support/process.h"

#include "platform/process.h"
#include "support/diagnostics.h"

namespace spirula {
namespace {

void requireDone(bool isDone) {
  if (!isDone) fail({}, "cannot pass data to or from a program: {}", platform::lastError());
}

}  // namespace

std::optional<ProcessResult> runProcess(std::span<const char* const> programs,
                                        const std::vector<std::string>& arguments,
                                        std::string_view input) {
  using platform::File;
  const File in = File::inMemory(), out = File::inMemory(), errors = File::inMemory();
  requireDone(in && out && errors && in.writeAt(0, input));
  for (const char* program : programs) {
    const auto ending = platform::runProgram(program, arguments, {{in, 0}, {out, 1}, {errors, 2}});
    if (!ending) continue;
    std::optional<std::string> output = out.contents(), messages = errors.contents();
    requireDone(output && messages);
    return ProcessResult{ending->succeeded(), std::move(*output), std::move(*messages)};
  }
  return std::nullopt;
}

}  // namespace spirula
