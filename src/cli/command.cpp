#include "cli/command.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>

#include "cli/heap.h"
#include "driver/input.h"
#include "support/files.h"
#include "support/numbers.h"
#include "support/output_file.h"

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

uint32_t parseCount(std::string_view text, std::string_view flag) {
  const uint32_t count = parseNumber<uint32_t>(text).value_or(0);
  if (count == 0) throw UsageError{fmt::format("{} takes numbers from 1 up, not '{}'", flag, text)};
  return count;
}

CompileOptions compileOptions(const Arguments& arguments) {
  CompileOptions options;
  options.skipTearDown = arguments.positionals.size() == 1;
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
  return withText({path == "-" ? "<stdin>" : path, ""},
                  [&](const Source& named, Diagnostics& diagnostics) {
                    file.emplace(path);
                    prepareHeap(file->bytes());
                    const Source source{named.name, decodeText(file->bytes(), decoded)};
                    diagnostics.setSource(source);
                    action(source, diagnostics);
                  });
}

int writeText(const std::string& path, std::string_view text) {
  return withText({}, [&](const Source&, Diagnostics&) { writeOutput(path, text); });
}

void makeFolder(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    ::mkdir(path.substr(0, end).c_str(), 0777);
  }
}

}  // namespace spirula::cli
