#include "support/diagnostics.h"

#include <algorithm>
#include <new>

namespace spirula {
namespace {

constexpr size_t kQuotedBytes = 160;

std::string_view lineText(std::string_view text, uint32_t line) {
  size_t start = 0;
  for (uint32_t current = 1; current < line; ++current) {
    start = text.find('\n', start);
    if (start == std::string_view::npos) return {};
    ++start;
  }
  text.remove_prefix(start);
  return text.substr(0, text.find_first_of("\r\n"));
}

bool isContinuationByte(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

// Names and lines come from the input, which must not get to drive the terminal.
std::string printable(std::string_view text) {
  std::string result(text);
  for (char& byte : result) {
    const auto code = static_cast<unsigned char>(byte);
    if ((code < 0x20 && byte != '\t') || code == 0x7f) byte = '?';
  }
  return result;
}

std::string quote(std::string_view line, uint32_t column) {
  size_t caret = std::min<size_t>(column == 0 ? 0 : column - 1, line.size());
  const size_t skipped = caret > kQuotedBytes ? caret - kQuotedBytes / 2 : 0;
  line = line.substr(skipped, 2 * kQuotedBytes);
  caret -= skipped;
  std::string text = "  " + printable(line) + "\n  ";
  for (const char byte : line.substr(0, caret)) {
    if (!isContinuationByte(byte)) text += byte == '\t' ? '\t' : ' ';
  }
  return text;
}

}  // namespace

void throwFailure(Loc loc, fmt::string_view format, fmt::format_args args) {
  throw Failure{loc, fmt::vformat(format, args)};
}

Position Diagnostics::locate(Loc loc) const {
  if (!loc) return {};
  if (locator_) return locator_(loc);
  const std::string_view before = source_.bytes.substr(0, loc.raw - 1);
  const size_t lineStart = before.rfind('\n') + 1;
  return {.line = static_cast<uint32_t>(std::ranges::count(before, '\n') + 1),
          .column = static_cast<uint32_t>(before.size() - lineStart + 1)};
}

void Diagnostics::report(Severity severity, Loc loc, std::string message) {
  if (!drops(severity)) report(severity, locate(loc), std::move(message));
}

void Diagnostics::report(Severity severity, Position position, std::string message) {
  if (drops(severity)) return;
  if (severity == Severity::Warning && warnings_ == Warnings::Errors) severity = Severity::Error;
  record(severity, std::move(position), std::move(message));
  if (drops(severity)) record(Severity::Note, {}, "further warnings are left out");
  if (errorCount_ >= kMaxErrors) throw Abandoned{};
}

void Diagnostics::record(Severity severity, Position position, std::string message) {
  if (position.file.empty()) position.file = source_.name;
  std::string line;
  if (position.line != 0 && position.file == source_.name) {
    line = lineText(source_.bytes, position.line);
  }
  if (severity == Severity::Error) ++errorCount_;
  if (severity == Severity::Warning) ++warningCount_;
  all_.push_back({severity, std::move(position), std::move(message), std::move(line)});
}

bool Diagnostics::guard(const std::function<void()>& action) {
  try {
    action();
  } catch (Failure& failure) {
    record(Severity::Error, locate(failure.loc), std::move(failure.message));
  } catch (const Abandoned&) {
    if (!hasErrors()) record(Severity::Error, {}, "the input cannot be compiled");
  } catch (const std::bad_alloc&) {
    record(Severity::Error, {}, "out of memory");
  }
  return !hasErrors();
}

void Diagnostics::abandonOnError() const {
  if (hasErrors()) throw Abandoned{};
}

std::string render(const Diagnostic& diagnostic, bool colour) {
  constexpr std::string_view kLabels[] = {"note", "warning", "error"};
  constexpr std::string_view kColours[] = {"\033[1;36m", "\033[1;35m", "\033[1;31m"};
  const auto paint = [&](std::string_view code, std::string_view text) {
    return colour ? fmt::format("{}{}\033[0m", code, text) : std::string(text);
  };
  const auto severity = static_cast<size_t>(diagnostic.severity);
  const Position& position = diagnostic.position;

  std::string place = position.file.empty() ? "spirula" : printable(position.file);
  if (position.line != 0)
    place += fmt::format(":{}:{}", position.line, std::max(position.column, 1U));
  std::string text = fmt::format("{}: {}: ", paint("\033[1m", place),
                                 paint(kColours[severity], kLabels[severity]));
  if (!position.context.empty()) text += printable(position.context) + ": ";
  text += printable(diagnostic.message) + "\n";
  if (!diagnostic.sourceLine.empty()) {
    text += quote(diagnostic.sourceLine, position.column) + paint("\033[1;32m", "^") + "\n";
  }
  return text;
}

}  // namespace spirula
