// What a module may use: an API, SPIR-V versions, capabilities and extensions.
#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spec/spec.h"

namespace spirula {

class CapabilitySet {
 public:
  bool contains(Capability capability) const;
  void insert(Capability capability);
  void insertWithImplied(Capability capability);
  void erase(Capability capability);

 private:
  std::bitset<spec::kCapabilityCount> members_;
};

enum class Api : uint8_t { Universal, Vulkan, OpenCL };

struct Target {
  std::string name;  // For messages.
  Api api = Api::Universal;
  uint32_t apiVersion = 0;                 // 13 for Vulkan 1.3; zero if it is left open.
  Version leastVersion = spirvVersion(0);  // Of a module of our making.
  Version maxVersion = kLatestVersion;
  // Whether kernels become compute shaders with logical addressing, or stay OpenCL kernels.
  bool isShader = false;
  CapabilitySet capabilities;  // Those that the API or the literal target has.
  CapabilitySet withheld;      // Those taken away by `--without` or the input.
  std::bitset<spec::kExtensionCount> extensions;

  bool allows(Extension extension) const { return extensions[static_cast<size_t>(extension)]; }
  // It is there, not withheld, and the version or an allowed extension brings it.
  bool allows(Capability capability) const;
  bool allows(const spec::Availability& availability) const;

  // Takes away a capability and all that imply it.
  void withhold(Capability capability);
  // Narrows this target to what the input's own `spirv.target_env` has.
  void restrictTo(const Target& declared);
};

// A name such as "vulkan1.3", or a literal `#spirv.vce<...>` or `#spirv.target_env<...>`.
// On failure, `problem` says why.
std::optional<Target> parseTarget(std::string_view text, std::string& problem);
// All the names that `parseTarget` takes.
std::vector<std::string_view> targetNames();

}  // namespace spirula
