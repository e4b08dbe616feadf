#include "cli/depfile.h"

#include <set>
#include <string_view>

#include "support/diagnostics.h"

namespace spirula::cli {
namespace {

std::string escaped(std::string_view path) {
  if (path.find_first_of("\n\r\t;|") != std::string_view::npos || path.ends_with('\\')) {
    fail(
        {},
        "a depfile cannot name '{}': make and ninja read no line break, tab, ';' or '|' in a name, "
        "and no backslash at its end",
        path);
  }
  std::string text;
  size_t backslashes = 0;
  for (const char byte : path) {
    // Backslashes stand for themselves, except before a character that they could escape.
    if (std::string_view(" #:").find(byte) != std::string_view::npos) {
      text.append(backslashes + 1, '\\');
    }
    if (byte == '$') text += '$';
    text += byte;
    backslashes = byte == '\\' ? backslashes + 1 : 0;
  }
  return text;
}

}  // namespace

std::string dependencyRule(std::span<const std::string> outputs,
                           std::span<const std::string> inputs) {
  std::string rule;
  for (const std::string& output : outputs) rule += (rule.empty() ? "" : " ") + escaped(output);
  rule += ':';
  std::set<std::string_view> named;
  for (const std::string& input : inputs) {
    if (named.insert(input).second) rule += (named.size() == 1 ? " " : " \\\n  ") + escaped(input);
  }
  return rule + '\n';
}

}  // namespace spirula::cli
