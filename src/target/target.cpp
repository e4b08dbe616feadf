#include "target/target.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <vector>

#include "target/api_capabilities.h"

namespace spirula {
namespace {

std::span<const spec::Enumerant> allCapabilities() {
  return spec::of(OperandKind::Capability).enumerants;
}

const spec::Enumerant& rowOf(Capability capability) {
  return *spec::findEnumerant(OperandKind::Capability, static_cast<uint32_t>(capability));
}

size_t indexOf(Capability capability) { return &rowOf(capability) - allCapabilities().data(); }

struct NamedTarget {
  std::string_view name;
  Api api;
  uint32_t apiVersion;
  unsigned spirvMinor;
};

// OpenCL stops at SPIR-V 1.4, the newest that its drivers commonly take.
constexpr NamedTarget kNamedTargets[] = {
    {"vulkan1.0", Api::Vulkan, 10, 0}, {"vulkan1.1", Api::Vulkan, 11, 3},
    {"vulkan1.2", Api::Vulkan, 12, 5}, {"vulkan1.3", Api::Vulkan, 13, 6},
    {"vulkan1.4", Api::Vulkan, 14, 6}, {"opencl1.2", Api::OpenCL, 12, 0},
    {"opencl2.0", Api::OpenCL, 20, 0}, {"opencl2.1", Api::OpenCL, 21, 0},
    {"opencl2.2", Api::OpenCL, 22, 2}, {"opencl3.0", Api::OpenCL, 30, 4},
    {"spv1.0", Api::Universal, 0, 0},  {"spv1.1", Api::Universal, 0, 1},
    {"spv1.2", Api::Universal, 0, 2},  {"spv1.3", Api::Universal, 0, 3},
    {"spv1.4", Api::Universal, 0, 4},  {"spv1.5", Api::Universal, 0, 5},
    {"spv1.6", Api::Universal, 0, 6},
};

constexpr std::pair<std::string_view, std::string_view> kShortNames[] = {{"vulkan", "vulkan1.3"},
                                                                         {"opencl", "opencl3.0"}};

Target makeTarget(const NamedTarget& named) {
  Target target{.name = std::string(named.name),
                .api = named.api,
                .apiVersion = named.apiVersion,
                .maxVersion = spirvVersion(named.spirvMinor),
                .isShader = named.api == Api::Vulkan};
  addApiCapabilities(target);
  return target;
}

// The words and punctuation of a literal target.
class LiteralReader {
 public:
  explicit LiteralReader(std::string_view text) : rest_(text) {}

  std::string_view next() {
    const auto isWordByte = [](char byte) {
      return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_' || byte == '.';
    };
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n\""), rest_.size()));
    const size_t word = std::ranges::find_if_not(rest_, isWordByte) - rest_.begin();
    const std::string_view token = rest_.substr(0, std::max<size_t>(word, 1));
    rest_.remove_prefix(token.size());
    return token;
  }

  // `, [a, b]`, or nothing if the text is something else.
  std::optional<std::vector<std::string_view>> list() {
    if (next() != "," || next() != "[") return std::nullopt;
    std::vector<std::string_view> names;
    for (std::string_view token = next(); token != "]"; token = next()) {
      if (token.empty()) return std::nullopt;
      if (token != ",") names.push_back(token);
    }
    return names;
  }

 private:
  std::string_view rest_;
};

// In any case, since MLIR spells a few names differently: "Bfloat16" for "BFloat16".
std::optional<Capability> findCapability(std::string_view name) {
  if (const auto exact = spec::parseEnum<Capability>(name)) return exact;
  const auto lower = [](char byte) { return std::tolower(static_cast<unsigned char>(byte)); };
  for (const spec::Alias& known : spec::of(OperandKind::Capability).names) {
    if (std::ranges::equal(known.name, name, {}, lower, lower)) return Capability{known.value};
  }
  return std::nullopt;
}

std::optional<Target> parseLiteral(std::string_view text, std::string& problem) {
  problem = "a literal target reads #spirv.vce<v1.3, [Capability, ...], [Extension, ...]>";
  const size_t start = text.find("vce<");
  if (start == std::string_view::npos) return std::nullopt;
  LiteralReader reader(text.substr(start + 4));
  const std::string_view version = reader.next();
  const auto capabilities = reader.list();
  const auto extensions = reader.list();
  if (version.size() != 4 || !version.starts_with("v1.") || version[3] < '0' || version[3] > '6' ||
      !capabilities || !extensions || reader.next() != ">") {
    return std::nullopt;
  }

  Target target{.name = "the given environment", .maxVersion = spirvVersion(version[3] - '0')};
  for (const std::string_view name : *capabilities) {
    const auto capability = findCapability(name);
    if (!capability) {
      problem = fmt::format("there is no capability '{}'", name);
      return std::nullopt;
    }
    target.capabilities.insertWithImplied(*capability);
  }
  for (const std::string_view name : *extensions) {
    if (const auto extension = spec::findExtension(name)) {
      target.extensions.set(static_cast<size_t>(*extension));
    }
  }
  target.isShader = !target.capabilities.contains(Capability::Kernel);
  for (std::string_view token = reader.next(); !token.empty(); token = reader.next()) {
    if (token != "api" || reader.next() != "=") continue;
    const std::string_view api = reader.next();
    if (api == "Vulkan") target.api = Api::Vulkan;
    if (api == "OpenCL") target.api = Api::OpenCL;
  }
  if (target.api != Api::Universal) target.isShader = target.api == Api::Vulkan;
  problem.clear();
  return target;
}

}  // namespace

bool CapabilitySet::contains(Capability capability) const { return members_[indexOf(capability)]; }
void CapabilitySet::insert(Capability capability) { members_[indexOf(capability)] = true; }
void CapabilitySet::erase(Capability capability) { members_[indexOf(capability)] = false; }

void CapabilitySet::insertWithImplied(Capability capability) {
  insert(capability);
  for (const Capability implied : rowOf(capability).availability.capabilities) {
    insertWithImplied(implied);
  }
}

bool Target::allows(Capability capability) const {
  if (!capabilities.contains(capability) || withheld.contains(capability)) return false;
  const spec::Availability& row = rowOf(capability).availability;
  // A few capabilities are in no version, and leave it to their instructions to name an extension.
  return row.version <= maxVersion || (row.version == kNoVersion && row.extensions.empty()) ||
         std::ranges::any_of(row.extensions, [&](Extension one) { return allows(one); });
}

bool Target::allows(const spec::Availability& availability) const {
  const auto anyAllowed = [&](auto items) {
    return std::ranges::any_of(items, [&](auto one) { return allows(one); });
  };
  if (!availability.capabilities.empty() && !anyAllowed(availability.capabilities)) return false;
  return availability.version <= maxVersion || anyAllowed(availability.extensions) ||
         (availability.version == kNoVersion && availability.extensions.empty());
}

void Target::withhold(Capability capability) {
  if (withheld.contains(capability)) return;
  withheld.insert(capability);
  for (const spec::Enumerant& row : allCapabilities()) {
    if (std::ranges::count(row.availability.capabilities, capability) != 0) {
      withhold(static_cast<Capability>(row.value));
    }
  }
}

void Target::restrictTo(const Target& declared) {
  // An environment written for the other API says nothing about this one, and none takes away what
  // the API itself demands.
  if (declared.isShader != isShader) return;
  for (const spec::Enumerant& row : allCapabilities()) {
    const auto capability = static_cast<Capability>(row.value);
    if (!declared.capabilities.contains(capability) && isEmulated(capability)) {
      withheld.insert(capability);
    }
  }
  extensions |= declared.extensions;
}

std::vector<std::string_view> targetNames() {
  std::vector<std::string_view> names;
  for (const auto& [name, fullName] : kShortNames) names.push_back(name);
  for (const NamedTarget& named : kNamedTargets) names.push_back(named.name);
  return names;
}

std::optional<Target> parseTarget(std::string_view text, std::string& problem) {
  for (const auto& [name, fullName] : kShortNames) {
    if (text == name) text = fullName;
  }
  const auto* named = std::ranges::find(kNamedTargets, text, &NamedTarget::name);
  if (named != std::end(kNamedTargets)) return makeTarget(*named);
  if (text.find('<') != std::string_view::npos) return parseLiteral(text, problem);
  problem = fmt::format(
      "there is no target '{}'; choose vulkan, vulkan1.0 to vulkan1.4, opencl, opencl1.2, "
      "opencl2.0 to opencl2.2, opencl3.0, or spv1.0 to spv1.6",
      text);
  return std::nullopt;
}

}  // namespace spirula
