#include "from_mlir/upstream/messages.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "support/numbers.h"

namespace spirula::from_mlir {
namespace {

// Removes a closing `:number`.
uint32_t takeNumber(std::string_view& place) {
  const size_t colon = place.rfind(':');
  const auto number = parseNumber<uint32_t>(place.substr(colon + 1));
  if (colon == std::string_view::npos || !number) return 0;
  place = place.substr(0, colon);
  return *number;
}

std::optional<Diagnostic> readLine(std::string_view line) {
  static constexpr std::pair<std::string_view, Severity> kLabels[] = {
      {": error: ", Severity::Error},
      {": warning: ", Severity::Warning},
      {": note: ", Severity::Note}};
  if (line.starts_with(' ')) return std::nullopt;  // The source, quoted.
  const auto& [label, severity] = *std::ranges::min_element(
      kLabels, {}, [&](const auto& each) { return line.find(each.first); });
  const size_t at = line.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  std::string_view place = line.substr(0, at);
  const uint32_t column = takeNumber(place), number = takeNumber(place);
  return Diagnostic{severity,
                    number == 0 ? Position{} : Position{std::string(place), number, column},
                    std::string(line.substr(at + label.size())),
                    {}};
}

}  // namespace

std::vector<Diagnostic> readMessages(std::string_view text) {
  std::vector<Diagnostic> messages;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    if (auto message = readLine(text.substr(start, end - start)))
      messages.push_back(std::move(*message));
  }
  if (messages.empty() && !text.empty())
    messages.push_back({Severity::Error, {}, std::string(text.substr(0, text.find('\n'))), {}});
  return messages;
}

}  // namespace spirula::from_mlir
