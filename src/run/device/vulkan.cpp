// Finds Vulkan's devices, opens one, and submits to it.
#include "run/device/vulkan.h"

#include <algorithm>

#include "spec/spec.h"

namespace spirula::run {
namespace vulkan {
namespace {

VkPhysicalDeviceProperties propertiesOf(VkPhysicalDevice physical) {
  VkPhysicalDeviceProperties properties;
  VK(vkGetPhysicalDeviceProperties)(physical, &properties);
  return properties;
}

uint32_t findQueueFamily(VkPhysicalDevice physical) {
  uint32_t count = 0;
  VK(vkGetPhysicalDeviceQueueFamilyProperties)(physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  VK(vkGetPhysicalDeviceQueueFamilyProperties)(physical, &count, families.data());
  for (uint32_t index = 0; index < count; ++index) {
    if ((families[index].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0) return index;
  }
  fail({}, "the device cannot run compute shaders; choose another with --device");
}

class VulkanDevice final : public Device {
 public:
  VulkanDevice(VkPhysicalDevice physical, std::span<const reflect::DeviceNeed> needs)
      : context_{physical, propertiesOf(physical)} {
    if (versionOf(context_.properties) < 11) {
      fail({}, "the device '{}' is older than Vulkan 1.1", context_.properties.deviceName);
    }
    const uint32_t family = findQueueFamily(physical);
    context_.device = createDevice(physical, family, needs);
    cleanup_.add([device = context_.device] { VK(vkDestroyDevice)(device, nullptr); });
    VK(vkGetDeviceQueue)(context_.device, family, 0, &context_.queue);
    const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .queueFamilyIndex = family};
    context_.pool = CREATED(CommandPool, pool);
  }

  std::unique_ptr<Memory> allocate(const Allocation& allocation) override {
    return createMemory(context_, allocation);
  }

  std::unique_ptr<Program> load(std::span<const uint32_t> words,
                                std::span<const Specialization> constants) override {
    const uint32_t own = versionOf(context_.properties);
    if (words[1] > spirvVersion(own == 11 ? 3 : own == 12 ? 5 : 6)) {
      fail({},
           "the device '{0}' has Vulkan 1.{1}, which lacks SPIR-V {2}; try --target vulkan1.{1}",
           context_.properties.deviceName, own % 10, versionName(words[1]));
    }
    return createProgram(context_, words, constants);
  }

 private:
  Context context_;
  Cleanup cleanup_;
};

class VulkanDriver final : public Driver {
 public:
  VulkanDriver() {
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .pApplicationName = "spirula",
                                        .apiVersion = kNewestVulkan};
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pApplicationInfo = &application};
    VkInstance instance = VK_NULL_HANDLE;
    const VkResult result = VK(vkCreateInstance)(&info, nullptr, &instance);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER) return;
    check(result, "vkCreateInstance");
    cleanup_.add([instance] { VK(vkDestroyInstance)(instance, nullptr); });
    uint32_t count = 0;
    if (VK(vkEnumeratePhysicalDevices)(instance, &count, nullptr) != VK_SUCCESS) return;
    physicals_.resize(count);
    CHECKED(vkEnumeratePhysicalDevices, instance, &count, physicals_.data());
  }

  std::vector<std::string> deviceNames() override {
    std::vector<std::string> names;
    for (VkPhysicalDevice physical : physicals_) {
      const VkPhysicalDeviceProperties properties = propertiesOf(physical);
      names.push_back(fmt::format("{} (Vulkan {}.{})", properties.deviceName,
                                  VK_API_VERSION_MAJOR(properties.apiVersion),
                                  VK_API_VERSION_MINOR(properties.apiVersion)));
    }
    return names;
  }

  std::unique_ptr<Device> open(size_t device, std::span<const reflect::DeviceNeed> needs) override {
    return std::make_unique<VulkanDevice>(physicals_[device], needs);
  }

 private:
  std::vector<VkPhysicalDevice> physicals_;
  Cleanup cleanup_;
};

}  // namespace

const Library& library() {
  static const Library kLoader("libvulkan.so.1", "Vulkan", "libvulkan1");
  return kLoader;
}

void check(VkResult result, const char* call) {
  if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY) {
    fail({}, "the Vulkan driver ran out of memory in {}", call);
  }
  if (result == VK_ERROR_DEVICE_LOST) {
    fail({}, "the Vulkan device was lost; the kernel may have run for too long");
  }
  if (result < 0) fail({}, "{} failed with Vulkan error {}", call, static_cast<int>(result));
}

uint32_t versionOf(const VkPhysicalDeviceProperties& properties) {
  return 10 + VK_API_VERSION_MINOR(std::min(properties.apiVersion, kNewestVulkan));
}

VkCommandBuffer Context::record(Cleanup& cleanup,
                                FunctionRef<void(VkCommandBuffer)> commands) const {
  const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                         .commandPool = pool,
                                         .commandBufferCount = 1};
  VkCommandBuffer buffer = VK_NULL_HANDLE;
  CHECKED(vkAllocateCommandBuffers, device, &info, &buffer);
  cleanup.add([this, buffer] { VK(vkFreeCommandBuffers)(device, pool, 1, &buffer); });
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  CHECKED(vkBeginCommandBuffer, buffer, &begin);
  commands(buffer);
  const VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT |
                                                 VK_ACCESS_MEMORY_WRITE_BIT |
                                                 VK_ACCESS_HOST_READ_BIT};
  constexpr VkPipelineStageFlags kAll = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  VK(vkCmdPipelineBarrier)(buffer, kAll, kAll | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0,
                           nullptr, 0, nullptr);
  CHECKED(vkEndCommandBuffer, buffer);
  return buffer;
}

void Context::submitAndWait(VkCommandBuffer commands) const {
  const VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .commandBufferCount = 1,
                            .pCommandBuffers = &commands};
  CHECKED(vkQueueSubmit, queue, 1, &submit, VK_NULL_HANDLE);
  CHECKED(vkQueueWaitIdle, queue);
}

}  // namespace vulkan

std::unique_ptr<Driver> openVulkan() { return std::make_unique<vulkan::VulkanDriver>(); }

}  // namespace spirula::run
