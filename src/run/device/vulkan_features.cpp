// Opens a Vulkan device with just the features and extensions that a module needs.
#include <algorithm>
#include <cstddef>
#include <deque>

#include "run/device/vulkan.h"

namespace spirula::run::vulkan {
namespace {

using reflect::DeviceNeed;

// Each struct of features is a header and then flags, so one type serves for all, and for those
// that are newer than the installed headers.
struct Flags {
  uint32_t sType = 0;
  void* pNext = nullptr;
  VkBool32 flags[64] = {};
};

struct FeatureGroup {
  uint32_t sType;
  uint32_t coreSince;  // 12 for Vulkan 1.2; zero if only the extension brings it.
  std::string_view extension;
  std::string_view members;  // In order, as far as needed. A dash is one that no shader needs.
};

#define FEATURES(name) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name

constexpr FeatureGroup kFeatureGroups[] = {
    {FEATURES(FEATURES_2), 10, "",
     "robustBufferAccess - imageCubeArray - geometryShader tessellationShader sampleRateShading "
     "- - - - - - - - - - - multiViewport - - - - - - - - "
     "shaderTessellationAndGeometryPointSize shaderImageGatherExtended - "
     "shaderStorageImageMultisample shaderStorageImageReadWithoutFormat "
     "shaderStorageImageWriteWithoutFormat shaderUniformBufferArrayDynamicIndexing "
     "shaderSampledImageArrayDynamicIndexing shaderStorageBufferArrayDynamicIndexing "
     "shaderStorageImageArrayDynamicIndexing shaderClipDistance shaderCullDistance shaderFloat64 "
     "shaderInt64 shaderInt16"},
    {FEATURES(16BIT_STORAGE_FEATURES), 11, "",
     "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 "
     "storageInputOutput16"},
    {FEATURES(VARIABLE_POINTERS_FEATURES), 11, "",
     "variablePointersStorageBuffer variablePointers"},
    {FEATURES(8BIT_STORAGE_FEATURES), 12, "VK_KHR_8bit_storage",
     "storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8"},
    {FEATURES(SHADER_FLOAT16_INT8_FEATURES), 12, "VK_KHR_shader_float16_int8",
     "shaderFloat16 shaderInt8"},
    {FEATURES(SHADER_ATOMIC_INT64_FEATURES), 12, "VK_KHR_shader_atomic_int64",
     "shaderBufferInt64Atomics shaderSharedInt64Atomics"},
    {FEATURES(SCALAR_BLOCK_LAYOUT_FEATURES), 12, "VK_EXT_scalar_block_layout", "scalarBlockLayout"},
    {FEATURES(UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES), 12, "VK_KHR_uniform_buffer_standard_layout",
     "uniformBufferStandardLayout"},
    {FEATURES(SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES), 12, "VK_KHR_shader_subgroup_extended_types",
     "shaderSubgroupExtendedTypes"},
    {FEATURES(VULKAN_MEMORY_MODEL_FEATURES), 12, "VK_KHR_vulkan_memory_model",
     "vulkanMemoryModel vulkanMemoryModelDeviceScope"},
    {FEATURES(BUFFER_DEVICE_ADDRESS_FEATURES), 12, "VK_KHR_buffer_device_address",
     "bufferDeviceAddress"},
    {FEATURES(MAINTENANCE_4_FEATURES), 13, "VK_KHR_maintenance4", "maintenance4"},
    {FEATURES(SUBGROUP_SIZE_CONTROL_FEATURES), 13, "VK_EXT_subgroup_size_control",
     "subgroupSizeControl computeFullSubgroups"},
    {FEATURES(SHADER_INTEGER_DOT_PRODUCT_FEATURES), 13, "VK_KHR_shader_integer_dot_product",
     "shaderIntegerDotProduct"},
    {FEATURES(ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES), 13,
     "VK_KHR_zero_initialize_workgroup_memory", "shaderZeroInitializeWorkgroupMemory"},
    {FEATURES(SHADER_ATOMIC_FLOAT_FEATURES_EXT), 0, "VK_EXT_shader_atomic_float",
     "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics "
     "shaderBufferFloat64AtomicAdd shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd "
     "shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd"},
    {FEATURES(SHADER_ATOMIC_FLOAT_2_FEATURES_EXT), 0, "VK_EXT_shader_atomic_float2",
     "shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd shaderBufferFloat16AtomicMinMax "
     "shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax shaderSharedFloat16Atomics "
     "shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax shaderSharedFloat32AtomicMinMax "
     "shaderSharedFloat64AtomicMinMax"},
    {FEATURES(WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR), 0,
     "VK_KHR_workgroup_memory_explicit_layout",
     "workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout "
     "workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess"},
    {FEATURES(SHADER_CLOCK_FEATURES_KHR), 0, "VK_KHR_shader_clock",
     "shaderSubgroupClock shaderDeviceClock"},
    {FEATURES(SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR), 0,
     "VK_KHR_shader_subgroup_uniform_control_flow", "shaderSubgroupUniformControlFlow"},
    {1000141000, 0, "VK_KHR_shader_bfloat16",
     "shaderBFloat16Type shaderBFloat16DotProduct shaderBFloat16CooperativeMatrix"},
    {1000387000, 0, "VK_KHR_shader_untyped_pointers", "shaderUntypedPointers"},
    {1000416000, 14, "VK_KHR_shader_subgroup_rotate",
     "shaderSubgroupRotate shaderSubgroupRotateClustered"},
    {1000434000, 0, "VK_KHR_shader_maximal_reconvergence", "shaderMaximalReconvergence"},
    {1000506000, 0, "VK_KHR_cooperative_matrix", "cooperativeMatrix"},
    {1000528000, 14, "VK_KHR_shader_float_controls2", "shaderFloatControls2"},
    {1000544000, 14, "VK_KHR_shader_expect_assume", "shaderExpectAssume"},
    {1000564000, 0, "VK_EXT_shader_replicated_composites", "shaderReplicatedComposites"},
    {1000567000, 0, "VK_EXT_shader_float8", "shaderFloat8 shaderFloat8CooperativeMatrix"},
    {1000579000, 0, "VK_KHR_shader_fma", "shaderFmaFloat16 shaderFmaFloat32 shaderFmaFloat64"},
};

constexpr std::string_view kSubgroupBits =
    "VK_SUBGROUP_FEATURE_BASIC_BIT VK_SUBGROUP_FEATURE_VOTE_BIT VK_SUBGROUP_FEATURE_ARITHMETIC_BIT "
    "VK_SUBGROUP_FEATURE_BALLOT_BIT VK_SUBGROUP_FEATURE_SHUFFLE_BIT "
    "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT VK_SUBGROUP_FEATURE_CLUSTERED_BIT "
    "VK_SUBGROUP_FEATURE_QUAD_BIT";
// Each has a flag for 16, 32 and 64 bits, after two members of other kinds.
constexpr std::string_view kFloatControls =
    "shaderSignedZeroInfNanPreserveFloat shaderDenormPreserveFloat shaderDenormFlushToZeroFloat "
    "shaderRoundingModeRTEFloat shaderRoundingModeRTZFloat";

constexpr std::optional<size_t> indexOfWord(std::string_view words, std::string_view word) {
  for (size_t index = 0, start = 0; start < words.size(); ++index) {
    const size_t end = std::min(words.find(' ', start), words.size());
    if (words.substr(start, end - start) == word) return index;
    start = end + 1;
  }
  return std::nullopt;
}
static_assert(indexOfWord(kFeatureGroups[0].members, "shaderInt16") ==
              offsetof(VkPhysicalDeviceFeatures, shaderInt16) / sizeof(VkBool32));

class DeviceOpener {
 public:
  explicit DeviceOpener(VkPhysicalDevice physical) : physical_(physical) {
    VK(vkGetPhysicalDeviceProperties)(physical, &properties_);
    version_ = versionOf(properties_);
    uint32_t count = 0;
    CHECKED(vkEnumerateDeviceExtensionProperties, physical, nullptr, &count, nullptr);
    offered_.resize(count);
    CHECKED(vkEnumerateDeviceExtensionProperties, physical, nullptr, &count, offered_.data());
  }

  VkDevice open(uint32_t queueFamily, std::span<const DeviceNeed> needs) {
    // With this, a stray access is harmless.
    enableFeature("robustBufferAccess");
    std::string lacks;
    for (const DeviceNeed& need : needs) {
      if (meet(need)) continue;
      lacks += fmt::format("{} the {} {}, for {}", lacks.empty() ? "" : ";", nameOf(need.kind),
                           need.name, need.neededBy);
    }
    if (!lacks.empty()) {
      fail({}, "the device '{}' lacks{}; --without CAPABILITY or another --device may help",
           properties_.deviceName, lacks);
    }
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                        .queueFamilyIndex = queueFamily,
                                        .queueCount = 1,
                                        .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &enabled_.back(),
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = static_cast<uint32_t>(extensions_.size()),
        .ppEnabledExtensionNames = extensions_.data()};
    VkDevice device = VK_NULL_HANDLE;
    CHECKED(vkCreateDevice, physical_, &info, nullptr, &device);
    return device;
  }

 private:
  bool meet(const DeviceNeed& need) {
    switch (need.kind) {
    case DeviceNeed::Kind::Feature: return enableFeature(need.name);
    case DeviceNeed::Kind::Extension: return enableExtension(need.name, need.coreSince);
    case DeviceNeed::Kind::Property: return hasFloatControl(need.name);
    case DeviceNeed::Kind::SubgroupOperation: return hasSubgroupOperation(need.name);
    }
    return false;
  }

  bool enableExtension(std::string_view name, uint32_t coreSince) {
    if (coreSince != 0 && coreSince <= version_) return true;
    if (name == "VK_EXT_shader_atomic_float2") enableExtension("VK_EXT_shader_atomic_float", 0);
    for (const VkExtensionProperties& extension : offered_) {
      if (name != extension.extensionName) continue;
      if (std::find(extensions_.begin(), extensions_.end(), name) == extensions_.end()) {
        extensions_.push_back(extension.extensionName);
      }
      return true;
    }
    return false;
  }

  // A feature that no kernel on buffers can use is passed over.
  bool enableFeature(std::string_view name) {
    for (const FeatureGroup& group : kFeatureGroups) {
      const std::optional<size_t> index = indexOfWord(group.members, name);
      if (!index) continue;
      if (!enableExtension(group.extension, group.coreSince)) return false;
      Flags offered{group.sType};
      Flags core{FEATURES(FEATURES_2), &offered};
      Flags* first = group.sType == core.sType ? &offered : &core;
      VK(vkGetPhysicalDeviceFeatures2)(physical_,
                                       reinterpret_cast<VkPhysicalDeviceFeatures2*>(first));
      return (enabledFlags(group.sType).flags[*index] = offered.flags[*index]) != VK_FALSE;
    }
    return true;
  }

  Flags& enabledFlags(uint32_t sType) {
    for (Flags& flags : enabled_) {
      if (flags.sType == sType) return flags;
    }
    return enabled_.emplace_back(Flags{sType, enabled_.empty() ? nullptr : &enabled_.back()});
  }

  void queryProperties(void* part) const {
    VkPhysicalDeviceProperties2 all{.sType = FEATURES(PROPERTIES_2), .pNext = part};
    VK(vkGetPhysicalDeviceProperties2)(physical_, &all);
  }

  bool hasSubgroupOperation(std::string_view name) const {
    VkPhysicalDeviceSubgroupProperties subgroups{.sType = FEATURES(SUBGROUP_PROPERTIES)};
    queryProperties(&subgroups);
    return (subgroups.supportedOperations >> indexOfWord(kSubgroupBits, name).value_or(0) & 1) != 0;
  }

  bool hasFloatControl(std::string_view name) {
    const auto control = indexOfWord(kFloatControls, name.substr(0, name.size() - 2));
    const auto width = indexOfWord("16 32 64", name.substr(name.size() - 2));
    if (!control || !width || !enableExtension("VK_KHR_shader_float_controls", 12)) return false;
    Flags controls{FEATURES(FLOAT_CONTROLS_PROPERTIES)};
    queryProperties(&controls);
    return controls.flags[2 + 3 * *control + *width] != VK_FALSE;
  }

  VkPhysicalDevice physical_;
  VkPhysicalDeviceProperties properties_{};
  uint32_t version_;
  std::vector<VkExtensionProperties> offered_;
  std::vector<const char*> extensions_;
  std::deque<Flags> enabled_;  // Each points to the one before it.
};

}  // namespace

VkDevice createDevice(VkPhysicalDevice physical, uint32_t queueFamily,
                      std::span<const DeviceNeed> needs) {
  return DeviceOpener(physical).open(queueFamily, needs);
}

}  // namespace spirula::run::vulkan
