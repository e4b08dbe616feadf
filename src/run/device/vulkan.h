// What the files of the Vulkan driver share.
#pragma once

#include <vulkan/vulkan_core.h>

#include "run/device/library.h"
#include "support/function_ref.h"

namespace spirula::run::vulkan {

const Library& library();
void check(VkResult result, const char* call);

#define VK(name) SPIRULA_IMPORT(vulkan::library(), name)
#define CHECKED(name, ...) check(VK(name)(__VA_ARGS__), #name)
// Makes an object that lives as long as `cleanup_`, on `context_`.
#define CREATED(type, info) \
  context_.create(cleanup_, "vkCreate" #type, VK(vkCreate##type), VK(vkDestroy##type), info)

inline constexpr uint32_t kNewestVulkan = VK_MAKE_API_VERSION(0, 1, 4, 0);

template <typename Items>
uint32_t countOf(const Items& items) {
  return static_cast<uint32_t>(items.size());
}

// An open device.
struct Context {
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkPhysicalDeviceProperties properties{};
  VkDevice device = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  VkCommandPool pool = VK_NULL_HANDLE;

  template <typename Info, typename Handle, typename Destroy>
  Handle create(Cleanup& cleanup, const char* name,
                VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                Destroy destroy, const Info& info) const {
    Handle handle = VK_NULL_HANDLE;
    check(make(device, &info, nullptr, &handle), name);
    cleanup.add([destroy, owner = device, handle] { destroy(owner, handle, nullptr); });
    return handle;
  }

  // The host and all later commands see what these write.
  VkCommandBuffer record(Cleanup& cleanup, FunctionRef<void(VkCommandBuffer)> commands) const;
  void submitAndWait(VkCommandBuffer commands) const;
};

// The parts of a descriptor. An image has a view, and a texel buffer a view of its own kind.
class BoundMemory : public Memory {
 public:
  uint64_t size = 0;
  VkBuffer buffer = VK_NULL_HANDLE;
  VkBufferView texels = VK_NULL_HANDLE;
  VkImageView view = VK_NULL_HANDLE;
};

// 12 for Vulkan 1.2.
uint32_t versionOf(const VkPhysicalDeviceProperties& properties);
// With just the features and extensions that are needed.
VkDevice createDevice(VkPhysicalDevice physical, uint32_t queueFamily,
                      std::span<const reflect::DeviceNeed> needs);
std::unique_ptr<Memory> createMemory(const Context& context, const Allocation& allocation);
std::unique_ptr<Program> createProgram(const Context& context, std::span<const uint32_t> words,
                                       std::span<const Specialization> constants);

}  // namespace spirula::run::vulkan
