#include "passes/link/spec_values.h"

#include <algorithm>

#include "ir/annotations.h"
#include "ir/types.h"
#include "passes/link/specialize.h"
#include "support/numbers.h"

namespace spirula {

std::optional<uint64_t> parseSpecBits(std::string_view text, uint32_t width,
                                      std::optional<FloatFormat> format) {
  if (width == 1 && (text == "true" || text == "false")) return text == "true" ? 1 : 0;
  const bool isHex = text.starts_with("0x") || text.starts_with("0X");
  if (format && !isHex) {
    const std::optional<double> value = parseNumber<double>(text);
    return value ? std::optional(encodeFloat(*value, *format)) : std::nullopt;
  }
  if (text.starts_with('-')) {
    const std::optional<int64_t> value = parseNumber<int64_t>(text);
    const bool fits = value && width <= 64 && signExtend(*value, width) == *value;
    return fits ? std::optional(*value & lowBits(width)) : std::nullopt;
  }
  const std::optional<uint64_t> bits =
      isHex ? parseNumber<uint64_t>(text.substr(2), 16) : parseNumber<uint64_t>(text);
  return bits && *bits <= lowBits(width) ? bits : std::nullopt;
}

SpecValues::SpecValues(std::span<const std::string> settings) {
  for (const std::string_view setting : settings) {
    const size_t equals = setting.find('=');
    const std::optional<uint32_t> id = parseNumber<uint32_t>(setting.substr(0, equals));
    if (!id || equals == std::string_view::npos)
      fail({}, "--spec takes ID=VALUE, with a number for ID, not '{}'", setting);
    std::erase_if(settings_, [&](const Setting& earlier) { return earlier.id == *id; });
    settings_.push_back({*id, std::string(setting.substr(equals + 1))});
  }
}

bool SpecValues::apply(Module& m) {
  if (settings_.empty()) return false;
  std::vector<FrozenConstant> frozen;
  for (const Id constant : scalarSpecConstants(m)) {
    const std::optional<uint32_t> id = decorationValue(m, constant, Decoration::SpecId);
    const auto setting = id ? std::ranges::find(settings_, *id, &Setting::id) : settings_.end();
    if (setting == settings_.end()) continue;
    const Id type = m.typeOf(constant);
    const std::optional<uint64_t> bits =
        parseSpecBits(setting->value, bitWidth(m, type),
                      isFloat(m, type) ? std::optional(floatFormatOf(m, type)) : std::nullopt);
    if (!bits) {
      fail(m[constant].loc, "specialization constant {} is of type {}, which '{}' does not fit",
           *id, describeType(m, type), setting->value);
    }
    setting->isUsed = true;
    frozen.push_back({constant, *bits});
  }
  if (!frozen.empty()) freezeSpecConstants(m, frozen);
  return !frozen.empty();
}

bool SpecValues::areAllUsed() const { return std::ranges::all_of(settings_, &Setting::isUsed); }

void SpecValues::checkAllUsed() const {
  for (const Setting& setting : settings_) {
    if (!setting.isUsed) fail({}, "there is no specialization constant {}", setting.id);
  }
}

}  // namespace spirula
