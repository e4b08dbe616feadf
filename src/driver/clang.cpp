#include "driver/clang.h"

#include <algorithm>
#include <cstdlib>

#include "support/numbers.h"
#include "support/process.h"

namespace spirula {
namespace {

constexpr const char* kClangNames[] = {"clang-22", "clang-21", "clang-20", "clang-19", "clang-18",
                                       "clang-17", "clang-16", "clang-15", "clang"};

std::vector<std::string> argumentsFor(const Source& source, const CompileOptions& options) {
  const std::string folder = source.name.substr(0, source.name.rfind('/') + 1);
  // Line tables are always on, since our own errors need them.
  std::vector<std::string> arguments{"-x",
                                     "cl",
                                     "--target=spir64",
                                     "-emit-llvm",
                                     "-c",
                                     "-gline-tables-only",
                                     "-cl-kernel-arg-info",
                                     "-fno-caret-diagnostics",
                                     "-fdebug-compilation-dir=.",
                                     options.optimize.value_or(true) ? "-O2" : "-O0",
                                     "-iquote",
                                     folder.empty() ? "." : folder};
  const bool isOld =
      options.target && options.target->api == Api::OpenCL && options.target->apiVersion == 12;
  arguments.emplace_back(isOld ? "-cl-std=CL1.2" : "-cl-std=CL3.0");
  arguments.insert(arguments.end(), options.clangFlags.begin(), options.clangFlags.end());
  arguments.insert(arguments.end(), {"-o", "-", "-"});
  return arguments;
}

// The text comes through standard input, decoded, so a directive restores its name.
std::string namedText(const Source& source) {
  std::string text = "#line 1 \"";
  for (const char byte : source.name) {
    const bool isPlain = byte != '"' && byte != '\\' && static_cast<unsigned char>(byte) >= ' ';
    text += isPlain ? std::string(1, byte) : fmt::format("\\{:03o}", static_cast<int>(byte));
  }
  return text.append("\"\n").append(source.bytes);
}

// Takes `:number` off the end of `place`.
uint32_t takeNumber(std::string_view& place) {
  const size_t colon = place.rfind(':');
  if (colon == std::string_view::npos) return 0;
  const std::optional<uint32_t> number = parseNumber<uint32_t>(place.substr(colon + 1));
  if (number) place = place.substr(0, colon);
  return number.value_or(0);
}

void reportMessage(std::string_view line, Diagnostics& diagnostics) {
  constexpr std::pair<std::string_view, Severity> kMarkers[] = {{"fatal error: ", Severity::Error},
                                                                {"error: ", Severity::Error},
                                                                {"warning: ", Severity::Warning},
                                                                {"note: ", Severity::Note}};
  for (const auto& [marker, severity] : kMarkers) {
    const size_t at = line.find(marker);
    if (at == std::string_view::npos) continue;
    std::string_view place = line.substr(0, at < 2 ? 0 : at - 2);
    const uint32_t column = takeNumber(place), row = takeNumber(place);
    diagnostics.report(severity, Position{std::string(row != 0 ? place : ""), row, column},
                       std::string(line.substr(at + marker.size())));
    return;
  }
}

}  // namespace

std::string compileOpenClC(const Source& source, const CompileOptions& options,
                           Diagnostics& diagnostics) {
  const char* const chosen = std::getenv("SPIRULA_CLANG");
  std::optional<ProcessResult> clang =
      runProcess(chosen ? std::span(&chosen, 1) : std::span(kClangNames),
                 argumentsFor(source, options), namedText(source));
  if (!clang) {
    fail({}, "OpenCL C needs clang, and {} was not found; install it, or name it in SPIRULA_CLANG",
         chosen ? chosen : "it");
  }
  const std::string& messages = clang->errors;
  for (std::string_view rest = messages; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    reportMessage(line, diagnostics);
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  diagnostics.abandonOnError();
  if (!clang->succeeded) fail({}, "clang failed: {}", messages.substr(0, messages.find('\n')));
  return std::move(clang->output);
}

}  // namespace spirula
