#include "from_mlir/input/locations.h"

#include "from_mlir/input/characters.h"

namespace spirula::from_mlir {
namespace {

std::string_view valueName(std::string_view text) {
  if (text.size() < 2 || text[0] != '%' || isDigit(text[1])) return {};
  return text.substr(1, suffixEnd(text, 1) - 1);
}

}  // namespace

Locations::Locations(const Source& source, Diagnostics& diagnostics)
    : source_(source),
      table_(std::make_shared<Table>(
          Table{LineIndex(source.bytes), static_cast<uint32_t>(source.bytes.size() + 2)})) {
  diagnostics.setLocator([table = table_](Loc loc) {
    if (loc.raw < table->firstNamed) return table->lines.positionOf(loc);
    if (loc.raw - table->firstNamed >= table->places.size()) return Position{};
    const Place& place = table->places[loc.raw - table->firstNamed];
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

Loc Locations::addNamed(const Origin& origin) {
  table_->places.push_back({fileNumber(origin.file), origin.line, origin.column});
  return Loc{table_->firstNamed + static_cast<uint32_t>(table_->places.size() - 1)};
}

Loc Locations::of(Operation op) {
  for (; op; op = op.parent()) {
    if (const auto origin = op.origin()) return add(*origin);
  }
  return {};
}

Origin Locations::spelledOut(const Origin& origin) {
  const Loc offset = offsetOf(origin);
  if (!offset) return origin;
  if (isExcerpt_) throw Abandoned{};
  const Position position = table_->lines.positionOf(offset);
  return {offset, source_.name, position.line, position.column};
}

std::string_view Locations::argumentName(Value argument) const {
  const Loc offset = offsetOf(argument.origin().value_or(Origin{}));
  return offset ? valueName(source_.bytes.substr(offset.raw - 1)) : std::string_view();
}

std::string_view Locations::resultName(Operation op) const {
  const Loc offset = offsetOf(op.origin().value_or(Origin{}));
  const size_t start =
      offset ? source_.bytes.find_last_of("%\n", offset.raw - 1) : std::string_view::npos;
  return start == std::string_view::npos ? std::string_view()
                                         : valueName(source_.bytes.substr(start));
}

}  // namespace spirula::from_mlir
