#include "cli/command.h"

#include <cstdlib>
#include <optional>

#include "cli/file_guard.h"
#include "driver/input.h"
#include "platform/file.h"
#include "support/files.h"
#include "support/numbers.h"
#include "support/output_file.h"
#include "tricks/process/heap.h"
#include "tricks/switch.h"

namespace spirula::cli {
namespace {

void print(std::span<const Diagnostic> diagnostics) {
  if (diagnostics.empty()) return;
  const bool isTerminal = platform::kStandardError.isTerminal();
  const bool colour = isTerminal && std::getenv("NO_COLOR") == nullptr;
  // One write, so that the messages of parallel jobs do not mix; it starts over any progress line.
  std::string text = isTerminal ? "\r\033[K" : "";
  for (const Diagnostic& diagnostic : diagnostics) text += render(diagnostic, colour);
  platform::kStandardError.write(text);
}

// About what a run takes from the heap.
size_t expectedHeap(std::string_view input) {
  if (isBitcode(input)) return 32 * input.size();
  constexpr size_t kOpening = size_t{4} << 10, kForDialects = size_t{512} << 10;
  const bool loadsMlir = input.substr(0, kOpening).find("gpu.module") != std::string_view::npos;
  return 6 * input.size() + (loadsMlir ? kForDialects : 0);
}

}  // namespace

uint32_t parseCount(std::string_view text, std::string_view flag) {
  const uint32_t count = parseNumber<uint32_t>(text).value_or(0);
  if (count == 0) throw UsageError{fmt::format("{} takes numbers from 1 up, not '{}'", flag, text)};
  return count;
}

CompileOptions compileOptions(const Arguments& arguments) {
  CompileOptions options;
  options.skipTearDown = arguments.positionals.size() == 1 && tricks::areOn();
  options.onHeader = declareInput;
  for (const auto& [name, value] : arguments.flags) {
    const std::optional<Diagnostic> problem = applyOption(options, name, value);
    if (problem && problem->severity == Severity::Error) throw UsageError{problem->message};
    if (problem) print({&*problem, 1});
  }
  return options;
}

int withText(const Source& text, FunctionRef<void(const Source&, Diagnostics&)> action) {
  Diagnostics diagnostics(text);
  const bool succeeded = diagnostics.guard([&] { action(text, diagnostics); });
  print(diagnostics.all());
  return succeeded ? kSuccess : kBadInput;
}

int withInput(const std::string& path, FunctionRef<void(const Source&, Diagnostics&)> action) {
  // Both outlive the diagnostics, which quote from them.
  std::optional<InputFile> file;
  std::string decoded;
  return withText({inputName(path), ""}, [&](const Source& named, Diagnostics& diagnostics) {
    declareInput(path);
    file.emplace(path);
    tricks::prepareHeap(expectedHeap(file->bytes()));
    const Source source{named.name, decodeText(file->bytes(), decoded)};
    diagnostics.setSource(source);
    action(source, diagnostics);
  });
}

int withInput(const std::string& path, const std::string& output,
              FunctionRef<void(const Source&, Diagnostics&)> action) {
  return withInput(path, [&](const Source& source, Diagnostics& diagnostics) {
    declareOutput(output);
    action(source, diagnostics);
  });
}

int writeText(const std::string& path, std::string_view text) {
  return withText({}, [&](const Source&, Diagnostics&) { writeOutput(path, text); });
}

}  // namespace spirula::cli
