#include "target/api_capabilities.h"

#include <array>
#include <span>
#include <vector>

namespace spirula {
namespace {

using C = Capability;

// Core capabilities that Vulkan never has, although they do not imply Kernel.
constexpr Capability kNotInVulkan[] = {C::Kernel,         C::Addresses, C::Linkage,
                                       C::GenericPointer, C::Groups,    C::AtomicStorage};

// What OpenCL has among the capabilities that come with a SPIR-V version, and since when.
struct OpenClCapability {
  Capability capability;
  uint32_t since;
};
constexpr OpenClCapability kOpenClCapabilities[] = {
    {C::Addresses, 12},
    {C::Kernel, 12},
    {C::Linkage, 12},
    {C::Float16Buffer, 12},
    {C::Float16, 12},
    {C::Float64, 12},
    {C::Int8, 12},
    {C::Int16, 12},
    {C::Int64, 12},
    {C::Int64Atomics, 12},
    {C::Vector16, 12},
    {C::ImageBasic, 12},
    {C::LiteralSampler, 12},
    {C::Sampled1D, 12},
    {C::Image1D, 12},
    {C::SampledBuffer, 12},
    {C::ImageBuffer, 12},
    {C::DeviceEnqueue, 20},
    {C::GenericPointer, 20},
    {C::Groups, 20},
    {C::Pipes, 20},
    {C::ImageReadWrite, 20},
    {C::ImageMipmap, 20},
    {C::SubgroupDispatch, 22},
    {C::PipeStorage, 22},
    {C::NamedBarrier, 30},
    {C::GroupNonUniform, 30},
    {C::GroupNonUniformVote, 30},
    {C::GroupNonUniformArithmetic, 30},
    {C::GroupNonUniformBallot, 30},
    {C::GroupNonUniformShuffle, 30},
    {C::GroupNonUniformShuffleRelative, 30},
    {C::GroupNonUniformClustered, 30},
};

// SPIR-V extensions that a version of Vulkan made part of its core.
struct VulkanExtension {
  Extension extension;
  uint32_t since;
};
constexpr VulkanExtension kVulkanExtensions[] = {
    {Extension::SPV_KHR_non_semantic_info, 13},
    {Extension::SPV_KHR_subgroup_rotate, 14},
    {Extension::SPV_KHR_float_controls2, 14},
    {Extension::SPV_KHR_expect_assume, 14},
};

std::span<const spec::Enumerant> allCapabilities() {
  return spec::of(OperandKind::Capability).enumerants;
}

// Tells which capabilities are, or imply, one of two. Each is looked at once.
class Dependents {
 public:
  Dependents(Capability first, Capability second) : roots_{first, second} {}

  bool contains(const spec::Enumerant& row) {
    Answer& answer = answers_[&row - allCapabilities().data()];
    if (answer != Answer::Open) return answer == Answer::Yes;
    bool found = Capability{row.value} == roots_[0] || Capability{row.value} == roots_[1];
    for (const Capability implied : row.availability.capabilities) {
      found = found || contains(*spec::findEnumerant(OperandKind::Capability,
                                                     static_cast<uint32_t>(implied)));
    }
    answer = found ? Answer::Yes : Answer::No;
    return found;
  }

 private:
  enum class Answer : uint8_t { Open, No, Yes };

  std::array<Capability, 2> roots_;
  std::vector<Answer> answers_ = std::vector<Answer>(allCapabilities().size());
};

void addVulkanCapabilities(CapabilitySet& set) {
  Dependents ofKernels(C::Kernel, C::Addresses);
  for (const spec::Enumerant& row : allCapabilities()) {
    if (!ofKernels.contains(row)) set.insert(Capability{row.value});
  }
  for (const Capability capability : kNotInVulkan) set.erase(capability);
}

void addOpenClCapabilities(CapabilitySet& set, uint32_t apiVersion) {
  Dependents ofShaders(C::Shader, C::Matrix);
  for (const spec::Enumerant& row : allCapabilities()) {
    if (!row.availability.extensions.empty() && !ofShaders.contains(row))
      set.insert(Capability{row.value});
  }
  for (const auto [capability, since] : kOpenClCapabilities) {
    apiVersion >= since ? set.insert(capability) : set.erase(capability);
  }
}

}  // namespace

void addApiCapabilities(Target& target) {
  if (target.api == Api::Universal) {
    for (const spec::Enumerant& row : allCapabilities())
      target.capabilities.insert(Capability{row.value});
  }
  if (target.api == Api::OpenCL) addOpenClCapabilities(target.capabilities, target.apiVersion);
  if (target.api != Api::Vulkan) return;
  addVulkanCapabilities(target.capabilities);
  // Floats are wrong without the modes of this one, which SPIR-V 1.4 made core.
  if (target.maxVersion < spirvVersion(4)) {
    target.extensions.set(static_cast<size_t>(Extension::SPV_KHR_float_controls));
  }
  for (const VulkanExtension& core : kVulkanExtensions) {
    if (target.apiVersion >= core.since) target.extensions.set(static_cast<size_t>(core.extension));
  }
}

bool isEmulated(Capability capability) {
  switch (capability) {
  case C::Int8:
  case C::Int16:
  case C::Int64:
  case C::Int64Atomics:
  case C::Float16:
  case C::Float64:
  case C::Vector16:
  case C::BFloat16TypeKHR:
  case C::StorageBuffer8BitAccess:
  case C::UniformAndStorageBuffer8BitAccess:
  case C::StoragePushConstant8:
  case C::StorageBuffer16BitAccess:
  case C::UniformAndStorageBuffer16BitAccess:
  case C::StoragePushConstant16:
  case C::AtomicFloat16AddEXT:
  case C::AtomicFloat32AddEXT:
  case C::AtomicFloat64AddEXT:
  case C::AtomicFloat16MinMaxEXT:
  case C::AtomicFloat32MinMaxEXT:
  case C::AtomicFloat64MinMaxEXT: return true;
  default: return false;
  }
}

}  // namespace spirula
