// spirula-make-pipelines MODULE [EXTENSION...]: has the first Vulkan device compile a shader, and
// runs nothing. Each line of standard input asks for one compute pipeline:
//
//   "ENTRY" SPEC_ID_OF_WIDTH_OR_-1 COUNT {SET BINDING DESCRIPTOR_TYPE DESCRIPTOR_COUNT}...
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <span>
#include <string>
#include <vector>

namespace {

constexpr int kLacksExtension = 3;

void check(VkResult result, const char* action) {
  if (result >= 0) return;
  std::cerr << "cannot " << action << ": VkResult " << result << '\n';
  std::exit(result == VK_ERROR_EXTENSION_NOT_PRESENT ? kLacksExtension : EXIT_FAILURE);
}

VkDevice openDevice(std::span<char*> extensions) {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo instanceInfo{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                          .pApplicationInfo = &application};
  VkInstance instance{};
  check(vkCreateInstance(&instanceInfo, nullptr, &instance), "create an instance");
  uint32_t count = 1;
  VkPhysicalDevice physical{};
  check(vkEnumeratePhysicalDevices(instance, &count, &physical), "list the devices");
  check(count == 1 ? VK_SUCCESS : VK_ERROR_INITIALIZATION_FAILED, "find a device");

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data()};
  VkDevice device{};
  check(vkCreateDevice(physical, &info, nullptr, &device), "open the device");
  return device;
}

VkShaderModule loadModule(VkDevice device, const char* path) {
  std::ifstream file(path, std::ios::binary);
  const std::vector<char> bytes(std::istreambuf_iterator<char>(file), {});
  const VkShaderModuleCreateInfo info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = bytes.size(),
                                      .pCode = reinterpret_cast<const uint32_t*>(bytes.data())};
  VkShaderModule module{};
  check(vkCreateShaderModule(device, &info, nullptr, &module), "load the module");
  return module;
}

VkPipelineLayout readLayout(VkDevice device) {
  std::vector<std::vector<VkDescriptorSetLayoutBinding>> bindings;
  size_t count = 0;
  for (std::cin >> count; count > 0; --count) {
    uint32_t set = 0, binding = 0, type = 0, descriptors = 0;
    std::cin >> set >> binding >> type >> descriptors;
    bindings.resize(std::max<size_t>(bindings.size(), set + 1));
    bindings[set].push_back(
        {binding, static_cast<VkDescriptorType>(type), descriptors, VK_SHADER_STAGE_COMPUTE_BIT});
  }
  std::vector<VkDescriptorSetLayout> sets(bindings.size());
  for (size_t set = 0; set < sets.size(); ++set) {
    const VkDescriptorSetLayoutCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = static_cast<uint32_t>(bindings[set].size()),
        .pBindings = bindings[set].data()};
    check(vkCreateDescriptorSetLayout(device, &info, nullptr, &sets[set]), "lay out a set");
  }
  const VkPushConstantRange constants{VK_SHADER_STAGE_COMPUTE_BIT, 0, 256};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .setLayoutCount = static_cast<uint32_t>(sets.size()),
                                        .pSetLayouts = sets.data(),
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &constants};
  VkPipelineLayout layout{};
  check(vkCreatePipelineLayout(device, &info, nullptr, &layout), "lay out the pipeline");
  return layout;
}

void makePipeline(VkDevice device, VkShaderModule module, const std::string& entry, int widthId) {
  // With one invocation in a workgroup, a compiler takes much for uniform, and drops barriers.
  const uint32_t width = 128;
  const VkSpecializationMapEntry place{static_cast<uint32_t>(widthId), 0, sizeof width};
  const VkSpecializationInfo constants{1, &place, sizeof width, &width};
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module,
                .pName = entry.c_str(),
                .pSpecializationInfo = widthId < 0 ? nullptr : &constants},
      .layout = readLayout(device)};
  VkPipeline pipeline{};
  check(vkCreateComputePipelines(device, {}, 1, &info, nullptr, &pipeline), "make a pipeline");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return EXIT_FAILURE;
  VkDevice device = openDevice({argv + 2, argv + argc});
  VkShaderModule module = loadModule(device, argv[1]);
  std::string entry;
  for (int widthId = 0; std::cin >> std::quoted(entry) >> widthId;)
    makePipeline(device, module, entry, widthId);
}
