#include "from_mlir/target_env.h"

#include <charconv>

#include "from_mlir/input/characters.h"
#include "target/target.h"

namespace spirula::from_mlir {
namespace {

// The nearest `#spirv.target_env`: among the module's targets, or on it or a module around it.
Attr declaredEnvironment(Operation container) {
  for (const Attr target : container.attr("targets").elements()) {
    if (target.string().starts_with("target_env")) return target;
  }
  for (Operation op = container; op; op = op.parent()) {
    if (const Attr environment = op.attr("spirv.target_env")) return environment;
  }
  return {};
}

// The number in `index = 32` or `#dlti.dl_entry<index, 32>`. MLIR leaves the layout as text: with
// its dialect loaded, it would refuse the entries for types of the host's dialects.
std::optional<uint32_t> indexEntryIn(std::string_view layout) {
  const auto skipBlanks = [&](size_t at) {
    return std::min(layout.find_first_not_of(" \t\r\n", at), layout.size());
  };
  for (size_t at = 0, end = 0; at < layout.size(); at = end) {
    end = layout[at] == '"' ? stringEnd(layout, at) : std::max(wordEnd(layout, at), at + 1);
    if (layout.substr(at, end - at) != "index") continue;
    const size_t separator = skipBlanks(end);
    if (separator == layout.size() || (layout[separator] != '=' && layout[separator] != ','))
      continue;
    const std::string_view value = layout.substr(skipBlanks(separator + 1));
    uint32_t bits = 0;
    if (std::from_chars(value.data(), value.data() + value.size(), bits).ec == std::errc())
      return bits;
  }
  return std::nullopt;
}

}  // namespace

uint32_t indexBitsFor(Operation container, const Outline& outline, const Input& input) {
  if (input.options.indexBits != 0) return input.options.indexBits;
  for (Operation op = container; op; op = op.parent()) {
    const Attr layout = op.attr("dlti.dl_spec");
    const auto bits = layout ? indexEntryIn(outline.expandAliases(layout.text())) : std::nullopt;
    if (!bits) continue;
    if (*bits != 32 && *bits != 64) {
      fail(input.locations.of(op), "the data layout gives 'index' {} bits; use 32 or 64", *bits);
    }
    return *bits;
  }
  return kDefaultIndexBits;
}

void declareTarget(Operation container, const Outline& outline, const Input& input) {
  const Attr environment = declaredEnvironment(container);
  std::string problem;
  const std::optional<Target> declared =
      parseTarget(environment ? outline.expandAliases(environment.text()) : "vulkan", problem);
  if (!declared) fail(input.locations.of(container), "in the target of this module: {}", problem);
  input.options.chooseTarget(*declared, static_cast<bool>(environment));
}

}  // namespace spirula::from_mlir
