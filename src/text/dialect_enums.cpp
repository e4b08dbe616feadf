#include "text/dialect_enums.h"

#include <algorithm>

namespace spirula::text {
namespace {

struct Spelling {
  uint32_t value;
  std::string_view name;
};

struct KindSpellings {
  OperandKind kind;
  std::span<const Spelling> spellings;  // By value.
};

#include "text/dialect_enums.inc"

std::span<const Spelling> spellingsOf(OperandKind kind) {
  for (const KindSpellings& entry : kKinds) {
    if (entry.kind == kind) return entry.spellings;
  }
  return {};
}

bool isMask(OperandKind kind) { return spec::of(kind).kindClass == spec::KindClass::BitEnum; }

uint32_t lowestBit(uint32_t bits) { return bits & (0U - bits); }

std::optional<uint32_t> findOneValue(OperandKind kind, std::string_view name) {
  while (name.starts_with(' ')) name.remove_prefix(1);
  while (name.ends_with(' ')) name.remove_suffix(1);
  for (const Spelling& spelling : spellingsOf(kind)) {
    if (spelling.name == name) return spelling.value;
  }
  const spec::Enumerant* found = spec::findEnumerant(kind, name);
  return found != nullptr ? std::optional(found->value) : std::nullopt;
}

}  // namespace

std::string_view dialectName(OperandKind kind, uint32_t value) {
  const std::span<const Spelling> spellings = spellingsOf(kind);
  const auto found =
      std::lower_bound(spellings.begin(), spellings.end(), value,
                       [](const Spelling& spelling, uint32_t key) { return spelling.value < key; });
  return found != spellings.end() && found->value == value ? found->name : std::string_view();
}

bool dialectHas(OperandKind kind, uint32_t value) {
  if (value == 0 || !isMask(kind)) return !dialectName(kind, value).empty();
  for (; value != 0; value &= value - 1) {
    if (dialectName(kind, lowestBit(value)).empty()) return false;
  }
  return true;
}

std::string dialectSpelling(OperandKind kind, uint32_t value) {
  if (value == 0 || !isMask(kind)) return std::string(dialectName(kind, value));
  std::string text;
  for (; value != 0; value &= value - 1) {
    if (!text.empty()) text += '|';
    text += dialectName(kind, lowestBit(value));
  }
  return text;
}

bool dialectHasExtension(std::string_view name) {
  return std::find(std::begin(kExtensions), std::end(kExtensions), name) != std::end(kExtensions);
}

std::optional<uint32_t> findEnumValue(OperandKind kind, std::string_view text) {
  uint32_t bits = 0;
  for (size_t bar = text.find('|'); bar != std::string_view::npos; bar = text.find('|')) {
    const std::optional<uint32_t> bit = findOneValue(kind, text.substr(0, bar));
    if (!bit || !isMask(kind)) return std::nullopt;
    bits |= *bit;
    text.remove_prefix(bar + 1);
  }
  const std::optional<uint32_t> last = findOneValue(kind, text);
  return last ? std::optional(bits | *last) : std::nullopt;
}

}  // namespace spirula::text
