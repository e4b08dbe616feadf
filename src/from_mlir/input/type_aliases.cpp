#include "from_mlir/input/type_aliases.h"

#include <optional>

#include "from_mlir/input/characters.h"
#include "support/diagnostics.h"
#include "text/parse/chunk.h"

namespace spirula::from_mlir {
namespace {

constexpr std::string_view kKeyword = " memref";

// Or a zero, or the end.
template <char... Characters>
size_t findAnyOf(std::string_view text, size_t at) {
  const char* const begin = text.data();
  return static_cast<size_t>(text::findAnyOf<Characters...>(begin + at, begin + text.size()) -
                             begin);
}

// Past the bracket that closes the one at `at`. None if the type may name an alias, which would be
// defined after it, or holds what is not told by brackets alone.
std::optional<size_t> endOfPlainType(std::string_view text, size_t at) {
  for (size_t depth = 0; at < text.size();) {
    if (text[at] == '<') {
      ++depth;
    } else if (text[at] == '>') {
      if (--depth == 0) return at + 1;
    } else if (!text.substr(at).starts_with("#spirv.") && !text.substr(at).starts_with("#gpu.")) {
      break;
    }
    at = findAnyOf<'<', '>', '#', '!', '(', '"', '/', '\n'>(text, at + 1);
  }
  return std::nullopt;
}

}  // namespace

void TypeAliases::appendAbbreviated(std::string_view text, std::string& out) {
  size_t copied = 0;
  for (size_t at = 0; (at = findAnyOf<'<', '"', '/'>(text, at)) < text.size();) {
    const bool opens = text[at] == '<';
    if (opens && !text.substr(0, at).ends_with(kKeyword)) {
      ++at;
    } else if (const auto end = opens ? endOfPlainType(text, at) : std::nullopt) {
      const size_t start = at - kKeyword.size();
      out += text.substr(copied, start - copied);
      out += aliasOf(text.substr(start, *end - start));
      at = copied = *end;
    } else {
      // No string or comment goes further, and no text is searched twice.
      at = lineEnd(text, at);
    }
  }
  out += text.substr(copied);
}

const std::string& TypeAliases::aliasOf(std::string_view type) {
  std::string& alias = aliases_[type];
  if (alias.empty()) {
    alias = fmt::format(" !_m{} ", aliases_.size());
    definitions_ += fmt::format("{}={}\n", alias, type);
  }
  return alias;
}

}  // namespace spirula::from_mlir
