#include "cli/command.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "cli/heap.h"
#include "driver/input.h"
#include "support/files.h"

namespace spirula::cli {
namespace {

void print(std::span<const Diagnostic> diagnostics) {
  if (diagnostics.empty()) return;
  const bool isTerminal = ::isatty(STDERR_FILENO) != 0;
  const bool colour = isTerminal && std::getenv("NO_COLOR") == nullptr;
  // One write, so that the messages of parallel jobs do not mix; it starts over any progress line.
  std::string text = isTerminal ? "\r\033[K" : "";
  for (const Diagnostic& diagnostic : diagnostics) text += render(diagnostic, colour);
  writeAll(STDERR_FILENO, text);
}

}  // namespace

bool Arguments::has(std::string_view name) const {
  return std::ranges::any_of(options, [&](const auto& option) { return option.first == name; });
}

std::string Arguments::value(std::string_view name, std::string_view fallback) const {
  const std::vector<std::string> all = values(name);
  return all.empty() ? std::string(fallback) : all.back();
}

std::vector<std::string> Arguments::values(std::string_view name) const {
  std::vector<std::string> found;
  for (const auto& [key, text] : options) {
    if (key == name) found.push_back(text);
  }
  return found;
}

CompileOptions compileOptions(const Arguments& arguments) {
  CompileOptions options;
  options.skipTearDown = arguments.positionals.size() == 1;
  for (const auto& [name, value] : arguments.options) {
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
  return withText({path == "-" ? "<stdin>" : path, ""},
                  [&](const Source& named, Diagnostics& diagnostics) {
                    file.emplace(path);
                    prepareHeap(file->bytes().size());
                    const Source source{named.name, decodeText(file->bytes(), decoded)};
                    diagnostics.setSource(source);
                    action(source, diagnostics);
                  });
}

}  // namespace spirula::cli
