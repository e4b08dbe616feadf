// From a dispatch to a pipeline, its descriptors and its commands.
#include <algorithm>
#include <bit>

#include "run/device/vulkan.h"
#include "run/lru_cache.h"
#include "support/bits.h"

namespace spirula::run::vulkan {
namespace {

constexpr size_t kKeptPipelines = 128;  // Of one module.

VkSamplerCreateInfo samplerInfoOf(uint32_t bits) {
  const VkFilter filter = (bits & kLinear) != 0 ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
  VkSamplerAddressMode mode = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
  switch (bits & kAddressing) {
  case kClamp: mode = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER; break;
  case kRepeat: mode = VK_SAMPLER_ADDRESS_MODE_REPEAT; break;
  case kMirroredRepeat: mode = VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT; break;
  }
  return {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
          .magFilter = filter,
          .minFilter = filter,
          .addressModeU = mode,
          .addressModeV = mode,
          .addressModeW = mode,
          .borderColor = VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK,
          .unnormalizedCoordinates = (bits & kNormalized) == 0};
}

void checkLimits(const VkPhysicalDeviceLimits& limits, const Dispatch& dispatch) {
  const Grid& grid = dispatch.grid;
  for (size_t axis = 0; axis < 3; ++axis) {
    checkLimit(fmt::format("the workgroup size along {}", "xyz"[axis]), grid.local[axis],
               limits.maxComputeWorkGroupSize[axis]);
    checkLimit(fmt::format("the number of workgroups along {}", "xyz"[axis]),
               grid.global[axis] / grid.local[axis], limits.maxComputeWorkGroupCount[axis]);
  }
  checkLimit("the number of invocations in a workgroup", grid.workgroupSize(),
             limits.maxComputeWorkGroupInvocations);
  checkLimit("the size of workgroup memory", dispatch.workgroupBytes,
             limits.maxComputeSharedMemorySize);
  checkLimit("the size of the push constants", dispatch.pushConstants.bytes.size(),
             limits.maxPushConstantsSize);
  const auto checkCount = [&](std::string_view what, Slot::Kind kind, uint32_t most) {
    checkLimit(fmt::format("the number of {}", what),
               std::ranges::count(dispatch.slots, kind, &Slot::kind), most);
  };
  using enum Slot::Kind;
  checkCount("storage buffers", Buffer, limits.maxPerStageDescriptorStorageBuffers);
  checkCount("uniform buffers", UniformBuffer, limits.maxPerStageDescriptorUniformBuffers);
  checkCount("sampled images", SampledImage, limits.maxPerStageDescriptorSampledImages);
  checkCount("storage images", StorageImage, limits.maxPerStageDescriptorStorageImages);
  checkCount("samplers", Sampler, limits.maxPerStageDescriptorSamplers);
  for (const Slot& slot : dispatch.slots) {
    checkLimit("the number of descriptor sets", uint64_t{slot.set} + 1,
               limits.maxBoundDescriptorSets);
  }
}

struct Subgroups {
  explicit Subgroups(VkPhysicalDevice physical) {
    VK(vkGetPhysicalDeviceProperties2)(physical, &all);
  }

  VkPhysicalDeviceSubgroupSizeControlProperties control{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
  VkPhysicalDeviceSubgroupProperties usual{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, .pNext = &control};
  VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                  .pNext = &usual};
};

// Refuses a dispatch whose subgroups the device cannot give. Says whether to ask for their size.
// Needs: the device has the features that the module needs.
bool settleSubgroups(VkPhysicalDevice physical, const Dispatch& dispatch) {
  const uint32_t wanted = dispatch.subgroupSize;
  if (wanted == 0 && !dispatch.needsFullSubgroups) return false;
  const Subgroups subgroups(physical);
  const auto& [control, usual, all] = subgroups;
  const uint32_t least = control.minSubgroupSize, most = control.maxSubgroupSize;
  const bool canAsk = (control.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
  if (wanted != 0) {
    if (!std::has_single_bit(wanted) || wanted < least || wanted > most ||
        (!canAsk && least != most)) {
      fail({}, "the kernel needs subgroups of {}, but the device '{}' has those of {}{}", wanted,
           all.properties.deviceName, least,
           least == most ? "" : fmt::format(" to {}{}", most, canAsk ? "" : ", by its own choice"));
    }
    checkLimit("the number of subgroups in a workgroup",
               ceilDiv(dispatch.grid.workgroupSize(), wanted),
               control.maxComputeWorkgroupSubgroups);
  }
  const uint32_t size = wanted != 0 ? wanted : usual.subgroupSize;
  if (dispatch.needsFullSubgroups && dispatch.grid.local[0] % size != 0) {
    fail({},
         "cooperative matrices need full subgroups, so the workgroup size along x must be a "
         "multiple of {}, not {}",
         size, dispatch.grid.local[0]);
  }
  return wanted != 0 && canAsk;
}

struct Descriptor {
  uint32_t set, binding;
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_SAMPLER;
  VkDescriptorBufferInfo buffer{};
  VkDescriptorImageInfo image{};
  VkBufferView texels = VK_NULL_HANDLE;
};

// What the dispatches of one kernel share, if they have the same constants.
class Pipeline {
 public:
  Pipeline(const Context& context, VkShaderModule module, std::span<const Specialization> constants,
           const Dispatch& dispatch, std::span<const Descriptor> descriptors)
      : context_(context) {
    setLayouts = createSetLayouts(descriptors);
    layout = createLayout(setLayouts, countOf(dispatch.pushConstants.bytes));
    handle = createPipeline(module, constants, dispatch, layout);
  }

  std::vector<VkDescriptorSetLayout> setLayouts;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkPipeline handle = VK_NULL_HANDLE;

 private:
  std::vector<VkDescriptorSetLayout> createSetLayouts(std::span<const Descriptor> descriptors) {
    std::vector<std::vector<VkDescriptorSetLayoutBinding>> sets(1);
    for (const Descriptor& each : descriptors) {
      sets.resize(std::max(sets.size(), size_t{each.set} + 1));
      sets[each.set].push_back({each.binding, each.type, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr});
    }
    std::vector<VkDescriptorSetLayout> layouts;
    for (const auto& bindings : sets) {
      const VkDescriptorSetLayoutCreateInfo info{
          .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
          .bindingCount = countOf(bindings),
          .pBindings = bindings.data()};
      layouts.push_back(CREATED(DescriptorSetLayout, info));
    }
    return layouts;
  }

  VkPipelineLayout createLayout(std::span<const VkDescriptorSetLayout> sets, uint32_t pushedBytes) {
    const VkPushConstantRange pushed{VK_SHADER_STAGE_COMPUTE_BIT, 0, pushedBytes};
    const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .setLayoutCount = countOf(sets),
                                          .pSetLayouts = sets.data(),
                                          .pushConstantRangeCount = pushedBytes != 0 ? 1U : 0U,
                                          .pPushConstantRanges = &pushed};
    return CREATED(PipelineLayout, info);
  }

  VkPipeline createPipeline(VkShaderModule module, std::span<const Specialization> given,
                            const Dispatch& dispatch, VkPipelineLayout layout) {
    std::vector<VkSpecializationMapEntry> entries;
    Bytes values;
    for (const Specialization& constant : given) {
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
                  .module = module,
                  .pName = dispatch.entryPoint.c_str(),
                  .pSpecializationInfo = &constants},
        .layout = layout};
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = dispatch.subgroupSize};
    if (settleSubgroups(context_.physical, dispatch)) info.stage.pNext = &subgroups;
    if (dispatch.needsFullSubgroups) {
      info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    }
    VkDevice device = context_.device;
    VkPipeline pipeline = VK_NULL_HANDLE;
    CHECKED(vkCreateComputePipelines, device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline);
    cleanup_.add([device, pipeline] { VK(vkDestroyPipeline)(device, pipeline, nullptr); });
    return pipeline;
  }

  const Context& context_;
  Cleanup cleanup_;
};

using SharedPipeline = std::shared_ptr<const Pipeline>;

class VulkanTask final : public Task {
 public:
  VulkanTask(const Context& context, const Dispatch& dispatch, Memories memories,
             FunctionRef<SharedPipeline(std::span<const Descriptor>)> pipelineFor)
      : context_(context) {
    checkLimits(context.properties.limits, dispatch);
    std::vector<Descriptor> descriptors;
    descriptors.reserve(dispatch.slots.size());
    for (const Slot& slot : dispatch.slots) descriptors.push_back(describe(slot, memories));
    pipeline_ = pipelineFor(descriptors);
    const Pipeline& pipeline = *pipeline_;
    const std::vector<VkDescriptorSet> sets = createSets(descriptors, pipeline.setLayouts);
    const Bytes pushed = resolve(dispatch.pushConstants, memories);
    VkPipelineLayout layout = pipeline.layout;
    commands_ = context.record(cleanup_, [&](VkCommandBuffer commands) {
      constexpr VkPipelineBindPoint kCompute = VK_PIPELINE_BIND_POINT_COMPUTE;
      VK(vkCmdBindPipeline)(commands, kCompute, pipeline.handle);
      VK(vkCmdBindDescriptorSets)(commands, kCompute, layout, 0, countOf(sets), sets.data(), 0,
                                  nullptr);
      if (!pushed.empty()) {
        VK(vkCmdPushConstants)(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, countOf(pushed),
                               pushed.data());
      }
      const auto groups = [&](size_t axis) {
        return static_cast<uint32_t>(dispatch.grid.global[axis] / dispatch.grid.local[axis]);
      };
      VK(vkCmdDispatch)(commands, groups(0), groups(1), groups(2));
    });
  }

  void runAndWait() override { context_.submitAndWait(commands_); }

 private:
  Descriptor describe(const Slot& slot, Memories memories) {
    Descriptor descriptor{slot.set, slot.binding};
    if (slot.kind == Slot::Kind::Sampler) {
      descriptor.image.sampler = CREATED(Sampler, samplerInfoOf(slot.samplerBits));
      return descriptor;
    }
    const auto& memory = static_cast<const BoundMemory&>(*memories[slot.memory]);
    const bool isSampled = slot.kind == Slot::Kind::SampledImage;
    if (memory.view != VK_NULL_HANDLE) {
      descriptor.type =
          isSampled ? VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE : VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
      descriptor.image = {VK_NULL_HANDLE, memory.view, VK_IMAGE_LAYOUT_GENERAL};
    } else if (memory.texels != VK_NULL_HANDLE) {
      descriptor.type = isSampled ? VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER
                                  : VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
      descriptor.texels = memory.texels;
    } else {
      const bool isUniform = slot.kind == Slot::Kind::UniformBuffer;
      const VkPhysicalDeviceLimits& limits = context_.properties.limits;
      checkLimit("the size of a buffer", memory.size,
                 isUniform ? limits.maxUniformBufferRange : limits.maxStorageBufferRange);
      descriptor.type =
          isUniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
      descriptor.buffer = {memory.buffer, 0, VK_WHOLE_SIZE};
    }
    return descriptor;
  }

  std::vector<VkDescriptorSet> createSets(std::span<const Descriptor> descriptors,
                                          std::span<const VkDescriptorSetLayout> layouts) {
    // A pool cannot be empty.
    std::vector<VkDescriptorPoolSize> sizes{{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}};
    for (const Descriptor& each : descriptors) sizes.push_back({each.type, 1});
    const VkDescriptorPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                          .maxSets = countOf(layouts),
                                          .poolSizeCount = countOf(sizes),
                                          .pPoolSizes = sizes.data()};
    const VkDescriptorSetAllocateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                           .descriptorPool = CREATED(DescriptorPool, pool),
                                           .descriptorSetCount = countOf(layouts),
                                           .pSetLayouts = layouts.data()};
    std::vector<VkDescriptorSet> sets(layouts.size());
    CHECKED(vkAllocateDescriptorSets, context_.device, &info, sets.data());
    for (const Descriptor& each : descriptors) {
      // Of the three, Vulkan reads the one that suits the type.
      const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                       .dstSet = sets[each.set],
                                       .dstBinding = each.binding,
                                       .descriptorCount = 1,
                                       .descriptorType = each.type,
                                       .pImageInfo = &each.image,
                                       .pBufferInfo = &each.buffer,
                                       .pTexelBufferView = &each.texels};
      VK(vkUpdateDescriptorSets)(context_.device, 1, &write, 0, nullptr);
    }
    return sets;
  }

  const Context& context_;
  SharedPipeline pipeline_;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  Cleanup cleanup_;
};

class VulkanProgram final : public Program {
 public:
  VulkanProgram(const Context& context, std::span<const uint32_t> words,
                std::span<const Specialization> constants)
      : context_(context), constants_(constants.begin(), constants.end()) {
    const VkShaderModuleCreateInfo info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                        .codeSize = words.size_bytes(),
                                        .pCode = words.data()};
    module_ = CREATED(ShaderModule, info);
  }

  std::unique_ptr<Task> prepare(const Dispatch& dispatch, Memories memories) override {
    std::vector<Specialization> constants = constants_;
    for (const Specialization& own : dispatch.specializations) specialize(constants, own);
    if (const std::optional<uint32_t> id = dispatch.subgroupSizeSpecId) {
      const uint32_t usual = Subgroups(context_.physical).usual.subgroupSize;
      specialize(constants,
                 {*id, bytesOf(dispatch.subgroupSize != 0 ? dispatch.subgroupSize : usual)});
    }
    std::string key = dispatch.entryPoint + '\0' + bytesOf(countOf(dispatch.pushConstants.bytes));
    for (const auto& [id, bytes] : constants) key += bytesOf(id) + bytes;
    const auto pipelineFor = [&](std::span<const Descriptor> descriptors) {
      return pipelines_.obtain(key, [&] {
        return std::make_shared<Pipeline>(context_, module_, constants, dispatch, descriptors);
      });
    };
    return std::make_unique<VulkanTask>(context_, dispatch, memories, pipelineFor);
  }

 private:
  const Context& context_;
  std::vector<Specialization> constants_;
  VkShaderModule module_ = VK_NULL_HANDLE;
  Cleanup cleanup_;
  LruCache<SharedPipeline> pipelines_{kKeptPipelines};
};

}  // namespace

std::unique_ptr<Program> createProgram(const Context& context, std::span<const uint32_t> words,
                                       std::span<const Specialization> constants) {
  return std::make_unique<VulkanProgram>(context, words, constants);
}

}  // namespace spirula::run::vulkan
