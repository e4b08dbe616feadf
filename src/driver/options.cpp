#include "driver/options.h"

#include <algorithm>

namespace spirula {
namespace {

// Returns the names that `take` does not know.
std::vector<std::string> takeNames(std::string_view list, auto take) {
  std::vector<std::string> unknown;
  while (!list.empty()) {
    const std::string_view name = list.substr(0, list.find_first_of(", "));
    list.remove_prefix(std::min(name.size() + 1, list.size()));
    if (!name.empty() && !take(name)) unknown.emplace_back(name);
  }
  return unknown;
}

}  // namespace

std::vector<std::string> addExtensions(CompileOptions& options, std::string_view list) {
  return takeNames(list, [&](std::string_view name) {
    if (name == "all") {
      for (size_t index = 0; index < spec::kExtensionCount; ++index) {
        options.extensions.push_back(static_cast<Extension>(index));
      }
      return true;
    }
    const std::optional<Extension> extension = spec::findExtension(name);
    if (extension) options.extensions.push_back(*extension);
    return extension.has_value();
  });
}

std::vector<std::string> addWithout(CompileOptions& options, std::string_view list) {
  return takeNames(list, [&](std::string_view name) {
    const std::optional<Capability> capability = spec::parseEnum<Capability>(name);
    if (capability) options.without.push_back(*capability);
    return capability.has_value();
  });
}

Target withFlags(Target target, const CompileOptions& options) {
  for (const Extension extension : options.extensions) {
    target.extensions.set(static_cast<size_t>(extension));
  }
  for (const Capability capability : options.without) target.withhold(capability);
  return target;
}

Target chooseTarget(const Target& declared, bool isBinding, const CompileOptions& options) {
  if (!options.target) return withFlags(declared, options);
  Target target = *options.target;
  // A universal target has both, and leaves the choice to the input.
  if (target.capabilities.contains(Capability::Shader) &&
      target.capabilities.contains(Capability::Kernel) && target.api == Api::Universal) {
    target.isShader = declared.isShader;
  }
  if (isBinding) target.restrictTo(declared);
  return withFlags(std::move(target), options);
}

}  // namespace spirula
