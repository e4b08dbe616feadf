#include "cli/names.h"

#include <algorithm>

#include "support/output_file.h"

namespace spirula::cli {

int convertEach(const Arguments& arguments, FunctionRef<std::string(std::string_view)> convert) {
  const auto convertLines = [&](const Source& source, Diagnostics& diagnostics) {
    constexpr std::string_view kBlanks = " \t\r\n";
    const std::string_view text = source.bytes;
    std::string output;
    for (size_t start = 0; (start = text.find_first_not_of(kBlanks, start)) != text.npos;) {
      std::string_view line = text.substr(start, text.find('\n', start) - start);
      line = line.substr(0, line.find_last_not_of(kBlanks) + 1);
      try {
        output += convert(line) + "\n";
      } catch (Failure& failure) {
        const Loc loc{static_cast<uint32_t>(start) + std::max(failure.loc.raw, 1U)};
        diagnostics.report(Severity::Error, loc, std::move(failure.message));
      }
      start += line.size();
    }
    diagnostics.abandonOnError();
    writeOutput("-", output);
  };
  if (arguments.positionals.empty()) return withInput("-", convertLines);
  std::string text;
  for (std::string argument : arguments.positionals) {
    std::replace(argument.begin(), argument.end(), '\n', ' ');
    text += argument + "\n";
  }
  return withText({"<arguments>", text}, convertLines);
}

}  // namespace spirula::cli
