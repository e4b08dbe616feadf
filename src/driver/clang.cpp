#include "driver/clang.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "support/numbers.h"
#include "support/process.h"

namespace spirula {
namespace {

constexpr const char* kClangNames[] = {"clang-22", "clang-21", "clang-20", "clang-19", "clang-18",
                                       "clang-17", "clang-16", "clang-15", "clang"};

// clang first looks for a header beside the file that includes it. For "-" that is the working
// folder; beside this name for the same stream, there are none.
constexpr const char* kStandardInput = "/dev/fd/0";

// Line tables are always on, since our own errors need them.
constexpr const char* kFixedArguments[] = {"-x", "cl", "--target=spir64", "-emit-llvm", "-c",
                                           "-gline-tables-only", "-cl-kernel-arg-info",
                                           "-fno-caret-diagnostics", "-fdebug-compilation-dir=.",
                                           // Drivers warn of these, as clang once did.
                                           "-Wno-error=incompatible-pointer-types",
                                           "-Wno-error=int-conversion", "-Wno-error=implicit-int"};

// LLVM's passes shape code for a CPU, and would take nine tenths of the time. Lifetime markers turn
// returns into switches on a flag, and nothing here reads the types of accesses.
constexpr const char* kWithoutPasses[] = {"-Xclang", "-disable-llvm-passes", "-Xclang",
                                          "-disable-lifetime-markers", "-fno-strict-aliasing"};

// In C99, `inline` alone leaves the definition to another file, which a driver's program lacks.
constexpr const char* kWithoutInline[] = {"-Dinline=", "-D__inline=", "-D__inline__="};

// To clang, a word that starts with '@' names a file of further arguments, and a folder that starts
// with '=' or '$' lies in the system root.
std::string folderArgument(const std::string& path) {
  return path.find_first_of("@=$-") == 0 ? "./" + path : path;
}

void addUserFlags(const CompileOptions& options, std::vector<std::string>& arguments) {
  std::string_view previous;
  for (const std::string& word : options.clangFlags) {
    if (previous == "-D" && word.starts_with('@')) {
      fail({}, "-D needs the name of a macro, which '{}' is not", word);
    }
    arguments.push_back(previous == "-I" ? folderArgument(word) : word);
    previous = previous == "-D" || previous == "-I" ? std::string_view() : word;
  }
}

bool isCpp(const CompileOptions& options) {
  const auto& flags = options.clangFlags;
  const auto standard = std::find_if(flags.rbegin(), flags.rend(), [](const std::string& word) {
    return word.starts_with("-cl-std=");
  });
  return standard != flags.rend() && standard->find("++") != std::string::npos;
}

std::vector<std::string> argumentsFor(const Source& source, const CompileOptions& options) {
  std::vector<std::string> arguments(std::begin(kFixedArguments), std::end(kFixedArguments));
  arguments.emplace_back(options.optimize.value_or(true) ? "-O2" : "-O0");
  arguments.insert(arguments.end(), std::begin(kWithoutPasses), std::end(kWithoutPasses));
  const bool isOld =
      options.target && options.target->api == Api::OpenCL && options.target->apiVersion == 12;
  arguments.emplace_back(isOld ? "-cl-std=CL1.2" : "-cl-std=CL3.0");
  if (!isCpp(options)) {
    arguments.insert(arguments.end(), std::begin(kWithoutInline), std::end(kWithoutInline));
  }
  if (options.warnings == Warnings::Hidden) arguments.emplace_back("-w");  // And their notes.
  // Without the driver's own -H, this leaves out system headers.
  if (options.onHeader) arguments.insert(arguments.end(), {"-Xclang", "-H"});

  const std::string folder = source.name.substr(0, source.name.rfind('/') + 1);
  arguments.insert(arguments.end(), {"-iquote", folder.empty() ? "." : folderArgument(folder)});
  addUserFlags(options, arguments);
  arguments.insert(arguments.end(), {"-I", ".", "-o", "-", kStandardInput});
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

// From a line of -H: a dot for each level, a space, and the path as in a C string.
std::optional<std::string> headerIn(std::string_view line) {
  const size_t depth = line.find_first_not_of('.');
  if (depth == 0 || depth == std::string_view::npos || line[depth] != ' ') return std::nullopt;
  std::string path;
  for (size_t at = depth + 1; at < line.size(); ++at) {
    const bool isEscape = line[at] == '\\' && at + 1 < line.size();
    if (isEscape) ++at;
    path += isEscape && line[at] == 'n' ? '\n' : line[at];
  }
  return path;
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
  struct Marker {
    std::string_view text;
    Severity severity;
  };
  constexpr Marker kMarkers[] = {{"fatal error: ", Severity::Error},
                                 {"error: ", Severity::Error},
                                 {"warning: ", Severity::Warning},
                                 {"note: ", Severity::Note}};
  // The message may quote another.
  const Marker marker =
      std::ranges::min(kMarkers, {}, [&](const Marker& each) { return line.find(each.text); });
  const size_t at = line.find(marker.text);
  if (at == std::string_view::npos) return;
  std::string_view place = line.substr(0, at < 2 ? 0 : at - 2);
  const uint32_t column = takeNumber(place), row = takeNumber(place);
  diagnostics.report(marker.severity, Position{std::string(row != 0 ? place : ""), row, column},
                     std::string(line.substr(at + marker.text.size())));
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
  std::set<std::string> headers;
  for (std::string_view rest = messages; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    if (const auto header = options.onHeader ? headerIn(line) : std::nullopt) {
      if (headers.insert(*header).second) options.onHeader(*header);
    } else {
      reportMessage(line, diagnostics);
    }
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  diagnostics.abandonOnError();
  if (!clang->succeeded) fail({}, "clang failed: {}", messages.substr(0, messages.find('\n')));
  return std::move(clang->output);
}

}  // namespace spirula
