#include "reflect/mlir_signature.h"

#include <fmt/core.h>

#include <charconv>

namespace spirula::reflect {
namespace {

constexpr std::string_view kPrefix = "mlir-signature ";

bool take(std::string_view& text, char expected) {
  if (!text.starts_with(expected)) return false;
  text.remove_prefix(1);
  return true;
}

template <typename Number>
bool takeNumber(std::string_view& text, char before, Number& number) {
  if (!take(text, before)) return false;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(static_cast<size_t>(end - text.data()));
  return error == std::errc();
}

}  // namespace

std::string toText(const MlirSignature& signature) {
  std::string text(kPrefix);
  for (const MlirParameter& each : signature.parameters) {
    if (text.size() != kPrefix.size()) text += ',';
    text += each.isMemRef ? fmt::format("m{}:{}:{}", each.rank, each.elementBytes, each.span)
                          : fmt::format("s{}", each.elementBytes);
  }
  return text + ' ' + signature.kernel;
}

std::optional<MlirSignature> parseMlirSignature(std::string_view text) {
  if (!text.starts_with(kPrefix)) return std::nullopt;
  text.remove_prefix(kPrefix.size());
  MlirSignature signature;
  while (!take(text, ' ')) {
    MlirParameter& each = signature.parameters.emplace_back();
    each.isMemRef = text.starts_with('m');
    const bool isRead = each.isMemRef ? takeNumber(text, 'm', each.rank) &&
                                            takeNumber(text, ':', each.elementBytes) &&
                                            takeNumber(text, ':', each.span)
                                      : takeNumber(text, 's', each.elementBytes);
    if (!isRead) return std::nullopt;
    take(text, ',');
  }
  signature.kernel = text;
  return signature;
}

}  // namespace spirula::reflect
