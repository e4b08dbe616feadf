#include "from_llvm/metadata/locations.h"

#include <algorithm>
#include <utility>

namespace spirula::from_llvm {

namespace {

// The last range that starts at or before `loc`, or null.
template <typename Range>
const Range* findRange(const std::vector<Range>& ranges, Loc loc) {
  const auto after = std::partition_point(
      ranges.begin(), ranges.end(), [&](const Range& range) { return range.first <= loc.raw; });
  return after == ranges.begin() ? nullptr : &after[-1];
}

}  // namespace

Locations::Locations(const Bitcode& bitcode, std::vector<SymbolPlaces> text,
                     std::function<std::string()> makeLineTables)
    : text_(std::move(text)), next_(locOfSymbol(bitcode.symbols.size()).raw) {
  if (makeLineTables) twin_ = Twin{std::move(makeLineTables)};
  names_.reserve(bitcode.symbols.size());
  for (const Symbol& symbol : bitcode.symbols) {
    characters_ += symbol.name.substr(symbol.isKernelBody() ? kKernelBodyPrefix.size() : 0);
    names_.push_back({characters_.size(), symbol.kind == Symbol::Kind::Function});
  }
}

uint32_t Locations::fileIndex(std::string_view name) {
  if (name.empty()) return 0;
  const auto [entry, isNew] = fileIndices_.try_emplace(name.data(), files_.size());
  if (isNew) files_.emplace_back(name);
  return entry->second;
}

Loc Locations::addFunction(size_t number, const FunctionBody& body, const Metadata& metadata) {
  const FunctionRange function{next_, static_cast<uint32_t>(body.instructions.size()), number};
  functions_.push_back(function);
  next_ += function.size;
  if (!names_.empty() && text_.empty() && !twin_) addLines(function, body, metadata);
  return Loc{function.first};
}

void Locations::addLinesOfTwin(Twin& twin) try {
  if (!twin.bitcode) {
    twin.bytes = twin.make();
    twin.bitcode = Bitcode::read(twin.bytes);
  }
  Bitcode& bitcode = *twin.bitcode;
  FunctionBody body;
  for (; twin.functionsRead < functions_.size(); ++twin.functionsRead) {
    const FunctionRange& function = functions_[twin.functionsRead];
    require(bitcode.symbols.size() == names_.size(), "the source has changed");
    body.read(bitcode, bitcode.symbols[function.symbol], false);
    addLines(function, body, bitcode.metadata);
  }
} catch (const Failure&) {
  twin_.reset();  // The message still names its function.
}

void Locations::addLines(const FunctionRange& function, const FunctionBody& body,
                         const Metadata& metadata) {
  SourcePlace& definition = names_[function.symbol].definition;
  const MetadataRef subprogram = findAttachment(body.functionAttachments, MetadataKind::Debug);
  definition = {fileIndex(metadata.fileName(metadata.fileOf(subprogram))),
                metadata.lineOf(subprogram), 1};
  if (body.locations.size() == 1 || body.instructions.size() != function.size) return;
  for (uint32_t index = 0; index < body.instructions.size(); ++index) {
    const uint32_t current = body.instructions[index].location;
    if (index != 0 && current == body.instructions[index - 1].location) continue;
    const DebugLocation& location = body.locations[current];
    // What an optimiser has merged or moved has no line, and counts as the code before it.
    if (location.line == 0) continue;
    const uint32_t file = fileIndex(metadata.fileName(metadata.fileOf(location.scope)));
    sources_.push_back(
        {function.first + index, {file, location.line, std::max(location.column, 1U)}});
  }
}

Locations::SourcePlace Locations::placeOf(Loc loc) const {
  // Initializers may use each other in a circle.
  for (size_t steps = 0; loc && steps <= names_.size(); ++steps) {
    const FunctionRange* function = findRange(functions_, loc);
    const SourceRange* source = function != nullptr ? findRange(sources_, loc) : nullptr;
    if (source != nullptr && source->first >= function->first) return source->place;
    const Name& name = names_[function != nullptr ? function->symbol : loc.raw - 1];
    if (name.definition.line != 0 || function != nullptr) return name.definition;
    loc = name.firstUse;
  }
  return {};
}

Position Locations::locateSymbol(size_t number) const {
  if (number < text_.size() && text_[number].symbol.line != 0) {
    return {.line = text_[number].symbol.line, .column = text_[number].symbol.column};
  }
  const size_t start = number == 0 ? 0 : names_[number - 1].end;
  return {.context = fmt::format("in {} '{}'", names_[number].isFunction ? "function" : "variable",
                                 characters_.substr(start, names_[number].end - start))};
}

Position Locations::locate(Loc loc) {
  if (!loc || loc.raw >= next_) return {};
  if (twin_) addLinesOfTwin(*twin_);
  const FunctionRange* function = findRange(functions_, loc);
  const size_t symbol = function != nullptr ? function->symbol : loc.raw - 1;
  if (function != nullptr && symbol < text_.size()) {
    const auto& places = text_[symbol].instructions;
    const size_t index = loc.raw - function->first;
    if (index < places.size()) return {.line = places[index].line, .column = places[index].column};
  }
  Position position = locateSymbol(symbol);
  if (const SourcePlace place = placeOf(loc); place.line != 0 && place.file != 0) {
    position.file = files_[place.file];
    position.line = place.line;
    position.column = place.column;
  }
  return position;
}

}  // namespace spirula::from_llvm
