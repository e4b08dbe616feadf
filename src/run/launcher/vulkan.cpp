#include <algorithm>
#include <bit>
#include <cstring>

#include "run/launcher/vulkan_device.h"
#include "support/bits.h"

namespace spirula::run {
namespace {

VkDescriptorType descriptorTypeOf(const Slot& slot) {
  return slot.kind == Slot::Kind::UniformBuffer ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                                : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

template <typename Items>
uint32_t countOf(const Items& items) {
  return static_cast<uint32_t>(items.size());
}

class VulkanSession final : public Session {
 public:
  VulkanSession();

  std::vector<std::string> deviceNames() override;
  void prepare(size_t device, const Launch& launch) override;
  void upload(size_t slot, const Bytes& bytes) override {
    std::memcpy(buffers_[slot].mapped, bytes.data(), bytes.size());
  }
  void dispatchAndWait() override;
  void download(size_t slot, Bytes& bytes) override {
    std::memcpy(bytes.data(), buffers_[slot].mapped, bytes.size());
  }

 private:
  struct Buffer {
    VkBuffer handle = VK_NULL_HANDLE;
    void* mapped = nullptr;
  };

  VkPhysicalDeviceProperties propertiesOf(VkPhysicalDevice physical) const;
  void checkLimits(const Launch& launch) const;
  bool settleSubgroups(const Launch& launch) const;
  uint32_t findQueueFamily() const;
  uint32_t findHostMemory(uint32_t allowedTypes) const;
  Buffer createBuffer(const Slot& slot) const;
  std::vector<VkDescriptorSetLayout> createSetLayouts(const Launch& launch) const;
  std::vector<VkDescriptorSet> createSets(const Launch& launch,
                                          const std::vector<VkDescriptorSetLayout>& layouts) const;
  VkPipeline createPipeline(const Launch& launch, VkPipelineLayout layout) const;
  void record(const Launch& launch);

  Library library_{"libvulkan.so.1", "Vulkan", "libvulkan1"};
  std::vector<VkPhysicalDevice> physicals_;
  VkPhysicalDevice physical_ = VK_NULL_HANDLE;
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  std::vector<Buffer> buffers_;
};

VulkanSession::VulkanSession() {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pApplicationName = "spirula",
                                      .apiVersion = kNewestVulkan};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  const VkResult result = VK(vkCreateInstance)(&info, nullptr, &instance);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) return;
  check(result, "vkCreateInstance");
  uint32_t count = 0;
  if (VK(vkEnumeratePhysicalDevices)(instance, &count, nullptr) != VK_SUCCESS) return;
  physicals_.resize(count);
  CHECKED(vkEnumeratePhysicalDevices, instance, &count, physicals_.data());
}

VkPhysicalDeviceProperties VulkanSession::propertiesOf(VkPhysicalDevice physical) const {
  VkPhysicalDeviceProperties properties;
  VK(vkGetPhysicalDeviceProperties)(physical, &properties);
  return properties;
}

std::vector<std::string> VulkanSession::deviceNames() {
  std::vector<std::string> names;
  for (VkPhysicalDevice physical : physicals_) {
    const VkPhysicalDeviceProperties properties = propertiesOf(physical);
    names.push_back(fmt::format("{} (Vulkan {}.{})", properties.deviceName,
                                VK_API_VERSION_MAJOR(properties.apiVersion),
                                VK_API_VERSION_MINOR(properties.apiVersion)));
  }
  return names;
}

void VulkanSession::prepare(size_t device, const Launch& launch) {
  physical_ = physicals_[device];
  checkLimits(launch);
  const uint32_t family = findQueueFamily();
  device_ = openDevice(library_, physical_, family, launch);
  VK(vkGetDeviceQueue)(device_, family, 0, &queue_);
  for (const Slot& slot : launch.slots) buffers_.push_back(createBuffer(slot));

  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = family};
  VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                   .commandBufferCount = 1};
  CHECKED(vkCreateCommandPool, device_, &pool, nullptr, &info.commandPool);
  CHECKED(vkAllocateCommandBuffers, device_, &info, &commands_);
  record(launch);
}

void VulkanSession::checkLimits(const Launch& launch) const {
  const VkPhysicalDeviceLimits limits = propertiesOf(physical_).limits;
  for (size_t axis = 0; axis < 3; ++axis) {
    checkLimit(fmt::format("the workgroup size along {}", "xyz"[axis]), launch.local[axis],
               limits.maxComputeWorkGroupSize[axis]);
    checkLimit(fmt::format("the number of workgroups along {}", "xyz"[axis]), launch.groups[axis],
               limits.maxComputeWorkGroupCount[axis]);
  }
  checkLimit("the number of invocations in a workgroup",
             uint64_t{launch.local[0]} * launch.local[1] * launch.local[2],
             limits.maxComputeWorkGroupInvocations);
  checkLimit("the size of workgroup memory", launch.workgroupBytes,
             limits.maxComputeSharedMemorySize);
  checkLimit("the size of the push constants", launch.pushConstants.size(),
             limits.maxPushConstantsSize);
  uint64_t storageBuffers = 0;
  for (const Slot& slot : launch.slots) {
    const bool isUniform = slot.kind == Slot::Kind::UniformBuffer;
    storageBuffers += isUniform ? 0 : 1;
    checkLimit("the size of a buffer", slot.bytes.size(),
               isUniform ? limits.maxUniformBufferRange : limits.maxStorageBufferRange);
    checkLimit("the number of descriptor sets", uint64_t{slot.set} + 1,
               limits.maxBoundDescriptorSets);
  }
  checkLimit("the number of storage buffers", storageBuffers,
             limits.maxPerStageDescriptorStorageBuffers);
}

// Refuses a launch whose subgroups the device cannot give. Says whether to ask for their size.
// Needs: the device has the features that the launch lists.
bool VulkanSession::settleSubgroups(const Launch& launch) const {
  const uint32_t wanted = launch.subgroupSize;
  if (wanted == 0 && !launch.needsFullSubgroups) return false;
  VkPhysicalDeviceSubgroupSizeControlProperties control{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
  VkPhysicalDeviceSubgroupProperties usual{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, .pNext = &control};
  VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                  .pNext = &usual};
  VK(vkGetPhysicalDeviceProperties2)(physical_, &all);
  const uint32_t least = control.minSubgroupSize, most = control.maxSubgroupSize;
  const bool canAsk = (control.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
  if (wanted != 0) {
    if (!std::has_single_bit(wanted) || wanted < least || wanted > most ||
        (!canAsk && least != most)) {
      fail({}, "the kernel needs subgroups of {}, but the device '{}' has those of {}{}", wanted,
           all.properties.deviceName, least,
           least == most ? "" : fmt::format(" to {}{}", most, canAsk ? "" : ", by its own choice"));
    }
    const uint64_t invocations = uint64_t{launch.local[0]} * launch.local[1] * launch.local[2];
    checkLimit("the number of subgroups in a workgroup", ceilDiv(invocations, wanted),
               control.maxComputeWorkgroupSubgroups);
  }
  const uint32_t size = wanted != 0 ? wanted : usual.subgroupSize;
  if (launch.needsFullSubgroups && launch.local[0] % size != 0) {
    fail({},
         "cooperative matrices need full subgroups, so the workgroup size along x must be a "
         "multiple of {}, not {}",
         size, launch.local[0]);
  }
  return wanted != 0 && canAsk;
}

uint32_t VulkanSession::findQueueFamily() const {
  uint32_t count = 0;
  VK(vkGetPhysicalDeviceQueueFamilyProperties)(physical_, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  VK(vkGetPhysicalDeviceQueueFamilyProperties)(physical_, &count, families.data());
  for (uint32_t index = 0; index < count; ++index) {
    if ((families[index].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0) return index;
  }
  fail({}, "the device cannot run compute shaders; choose another with --device");
}

uint32_t VulkanSession::findHostMemory(uint32_t allowedTypes) const {
  constexpr VkMemoryPropertyFlags kWanted =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  VkPhysicalDeviceMemoryProperties memory;
  VK(vkGetPhysicalDeviceMemoryProperties)(physical_, &memory);
  for (uint32_t index = 0; index < memory.memoryTypeCount; ++index) {
    const bool isVisible = (memory.memoryTypes[index].propertyFlags & kWanted) == kWanted;
    if (isVisible && (allowedTypes >> index & 1) != 0) return index;
  }
  fail({}, "the device has no memory that the host can see");
}

VulkanSession::Buffer VulkanSession::createBuffer(const Slot& slot) const {
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = slot.bytes.size(),
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT};
  Buffer buffer;
  CHECKED(vkCreateBuffer, device_, &info, nullptr, &buffer.handle);
  VkMemoryRequirements needs;
  VK(vkGetBufferMemoryRequirements)(device_, buffer.handle, &needs);
  const VkMemoryAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                        .allocationSize = needs.size,
                                        .memoryTypeIndex = findHostMemory(needs.memoryTypeBits)};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  CHECKED(vkAllocateMemory, device_, &allocation, nullptr, &memory);
  CHECKED(vkBindBufferMemory, device_, buffer.handle, memory, 0);
  CHECKED(vkMapMemory, device_, memory, 0, VK_WHOLE_SIZE, 0, &buffer.mapped);
  return buffer;
}

std::vector<VkDescriptorSetLayout> VulkanSession::createSetLayouts(const Launch& launch) const {
  std::vector<std::vector<VkDescriptorSetLayoutBinding>> sets(1);
  for (const Slot& slot : launch.slots) {
    sets.resize(std::max(sets.size(), size_t{slot.set} + 1));
    sets[slot.set].push_back(
        {slot.binding, descriptorTypeOf(slot), 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr});
  }
  std::vector<VkDescriptorSetLayout> layouts;
  for (const auto& bindings : sets) {
    const VkDescriptorSetLayoutCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = countOf(bindings),
        .pBindings = bindings.data()};
    CHECKED(vkCreateDescriptorSetLayout, device_, &info, nullptr, &layouts.emplace_back());
  }
  return layouts;
}

std::vector<VkDescriptorSet> VulkanSession::createSets(
    const Launch& launch, const std::vector<VkDescriptorSetLayout>& layouts) const {
  const uint32_t most = countOf(launch.slots) + 1;
  const std::array<VkDescriptorPoolSize, 2> sizes{
      {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, most}, {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, most}}};
  const VkDescriptorPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                        .maxSets = countOf(layouts),
                                        .poolSizeCount = countOf(sizes),
                                        .pPoolSizes = sizes.data()};
  VkDescriptorSetAllocateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                   .descriptorSetCount = countOf(layouts),
                                   .pSetLayouts = layouts.data()};
  CHECKED(vkCreateDescriptorPool, device_, &pool, nullptr, &info.descriptorPool);
  std::vector<VkDescriptorSet> sets(layouts.size());
  CHECKED(vkAllocateDescriptorSets, device_, &info, sets.data());

  for (size_t index = 0; index < launch.slots.size(); ++index) {
    const Slot& slot = launch.slots[index];
    const VkDescriptorBufferInfo range{buffers_[index].handle, 0, VK_WHOLE_SIZE};
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = sets[slot.set],
                                     .dstBinding = slot.binding,
                                     .descriptorCount = 1,
                                     .descriptorType = descriptorTypeOf(slot),
                                     .pBufferInfo = &range};
    VK(vkUpdateDescriptorSets)(device_, 1, &write, 0, nullptr);
  }
  return sets;
}

VkPipeline VulkanSession::createPipeline(const Launch& launch, VkPipelineLayout layout) const {
  std::vector<VkSpecializationMapEntry> entries;
  Bytes values;
  for (const Specialization& constant : launch.specializations) {
    entries.push_back({constant.id, countOf(values), constant.bytes.size()});
    values += constant.bytes;
    values.resize(entries.size() * sizeof(uint64_t));
  }
  const VkSpecializationInfo constants{countOf(entries), entries.data(), values.size(),
                                       values.data()};
  VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .pName = launch.entryPoint.c_str(),
                .pSpecializationInfo = &constants},
      .layout = layout};
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = launch.subgroupSize};
  if (settleSubgroups(launch)) info.stage.pNext = &subgroups;
  if (launch.needsFullSubgroups) {
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  const VkShaderModuleCreateInfo module{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                        .codeSize = launch.words.size() * sizeof(uint32_t),
                                        .pCode = launch.words.data()};
  CHECKED(vkCreateShaderModule, device_, &module, nullptr, &info.stage.module);
  VkPipeline pipeline = VK_NULL_HANDLE;
  CHECKED(vkCreateComputePipelines, device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline);
  return pipeline;
}

void VulkanSession::record(const Launch& launch) {
  const std::vector<VkDescriptorSetLayout> setLayouts = createSetLayouts(launch);
  const std::vector<VkDescriptorSet> sets = createSets(launch, setLayouts);
  const VkPushConstantRange pushed{VK_SHADER_STAGE_COMPUTE_BIT, 0, countOf(launch.pushConstants)};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .setLayoutCount = countOf(setLayouts),
                                        .pSetLayouts = setLayouts.data(),
                                        .pushConstantRangeCount = pushed.size != 0 ? 1U : 0U,
                                        .pPushConstantRanges = &pushed};
  VkPipelineLayout layout = VK_NULL_HANDLE;
  CHECKED(vkCreatePipelineLayout, device_, &info, nullptr, &layout);

  constexpr VkPipelineBindPoint kCompute = VK_PIPELINE_BIND_POINT_COMPUTE;
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  CHECKED(vkBeginCommandBuffer, commands_, &begin);
  VK(vkCmdBindPipeline)(commands_, kCompute, createPipeline(launch, layout));
  VK(vkCmdBindDescriptorSets)(commands_, kCompute, layout, 0, countOf(sets), sets.data(), 0,
                              nullptr);
  if (pushed.size != 0) {
    VK(vkCmdPushConstants)(commands_, layout, pushed.stageFlags, 0, pushed.size,
                           launch.pushConstants.data());
  }
  VK(vkCmdDispatch)(commands_, launch.groups[0], launch.groups[1], launch.groups[2]);
  const VkMemoryBarrier toHost{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  VK(vkCmdPipelineBarrier)(commands_, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                           VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &toHost, 0, nullptr, 0, nullptr);
  CHECKED(vkEndCommandBuffer, commands_);
}

void VulkanSession::dispatchAndWait() {
  const VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .commandBufferCount = 1,
                            .pCommandBuffers = &commands_};
  CHECKED(vkQueueSubmit, queue_, 1, &submit, VK_NULL_HANDLE);
  CHECKED(vkQueueWaitIdle, queue_);
}

}  // namespace

std::unique_ptr<Session> openVulkan() { return std::make_unique<VulkanSession>(); }

}  // namespace spirula::run
