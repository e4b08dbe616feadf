#include "driver/clang.h"

#include <algorithm>
#include <set>

#include "driver/clang_batches.h"
#include "driver/clang_command.h"
#include "support/numbers.h"

namespace spirula {
namespace {

std::vector<std::string> argumentsFor(const Source& source, const CompileOptions& options,
                                      LineTables lines) {
  std::vector<std::string> arguments = clangArguments(folderOf(source.name), options, lines);
  arguments.emplace_back(kClangInput);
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

std::string takeBitcode(ProcessResult clang, const CompileOptions& options,
                        Diagnostics& diagnostics) {
  const std::string& messages = clang.errors;
  std::set<std::string> headers;
  for (std::string_view rest = messages; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    if (const auto header = options.onHeader ? headerIn(line) : std::nullopt) {
      if (headers.insert(*header).second) options.onHeader(*header);
    } else if (!clang.succeeded || options.warnings != Warnings::Hidden) {
      reportMessage(line, diagnostics);
    }
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  diagnostics.abandonOnError();
  if (!clang.succeeded) fail({}, "clang failed: {}", messages.substr(0, messages.find('\n')));
  return std::move(clang.output);
}

}  // namespace

std::string compileOpenClC(const Source& source, const CompileOptions& options,
                           Diagnostics& diagnostics) {
  return takeBitcode(runClang(argumentsFor(source, options, LineTables::Yes), namedText(source)),
                     options, diagnostics);
}

BitcodeWithLateLines compileOpenClCWithLateLines(const Source& source,
                                                 const CompileOptions& options,
                                                 Diagnostics& diagnostics) {
  if (options.debugLines) return {compileOpenClC(source, options, diagnostics), nullptr};
  const std::string text = namedText(source);
  std::optional<ProcessResult> clang;
  if (options.clangBatches) clang = options.clangBatches->take(source.name);
  if (!clang) clang = runClang(argumentsFor(source, options, LineTables::No), text);
  return {takeBitcode(std::move(*clang), options, diagnostics),
          [arguments = argumentsFor(source, options, LineTables::Yes), text] {
            return runClang(arguments, text).output;
          }};
}

}  // namespace spirula
