#include "from_mlir/locations.h"

#include <algorithm>

#include "from_mlir/input/characters.h"
#include "from_mlir/input/document.h"

namespace spirula::from_mlir {
namespace {

std::string_view valueName(std::string_view text) {
  if (text.size() < 2 || text[0] != '%' || isDigit(text[1])) return {};
  return text.substr(1, suffixEnd(text, 1) - 1);
}

}  // namespace

Locations::Locations(const Source& source, Diagnostics& diagnostics) : source_(source) {
  diagnostics.setLocator([table = table_](Loc loc) {
    if (!loc || loc.raw > table->places.size()) return Position{};
    const Place& place = table->places[loc.raw - 1];
    return Position{table->files[place.file], place.line, place.column};
  });
}

uint32_t Locations::fileNumber(std::string_view file) {
  // MLIR keeps one copy of each name.
  if (file.data() == lastFile_.data()) return lastFileNumber_;
  lastFile_ = file;
  if (file == source_.name) return lastFileNumber_ = 0;
  table_->files.emplace_back(file);
  return lastFileNumber_ = static_cast<uint32_t>(table_->files.size() - 1);
}

Loc Locations::add(const FileLocation& location) {
  table_->places.push_back({fileNumber(location.file), location.line, location.column});
  return Loc{static_cast<uint32_t>(table_->places.size())};
}

Loc Locations::of(Operation op) {
  for (; op; op = op.parent()) {
    if (const auto location = op.location()) return add(*location);
  }
  return {};
}

std::string_view Locations::lineAt(const std::optional<FileLocation>& location) {
  const std::string_view text = source_.bytes;
  if (!location || location->file != source_.name || isBytecode(text)) return {};
  if (lineStarts_.empty()) {
    for (size_t at = 0; at <= text.size(); at = std::min(text.find('\n', at), text.size()) + 1) {
      lineStarts_.push_back(static_cast<uint32_t>(at));
    }
    lineStarts_.push_back(static_cast<uint32_t>(text.size() + 1));
  }
  if (location->line == 0 || location->line >= lineStarts_.size()) return {};
  const uint32_t start = lineStarts_[location->line - 1];
  const std::string_view line = text.substr(start, lineStarts_[location->line] - 1 - start);
  return location->column == 0 || location->column > line.size() ? std::string_view() : line;
}

std::string_view Locations::argumentName(Value argument) {
  const auto location = argument.location();
  const std::string_view line = lineAt(location);
  return line.empty() ? line : valueName(line.substr(location->column - 1));
}

std::string_view Locations::resultName(Operation op) {
  const auto location = op.location();
  const std::string_view line = lineAt(location);
  if (line.empty()) return {};
  const size_t start = line.rfind('%', location->column - 1);
  return start == std::string_view::npos ? std::string_view() : valueName(line.substr(start));
}

}  // namespace spirula::from_mlir
