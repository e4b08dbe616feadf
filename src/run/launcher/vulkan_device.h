// Opens a Vulkan device with just the features and extensions that a module needs.
#pragma once

#include <vulkan/vulkan_core.h>

#include "run/launcher/session.h"

namespace spirula::run {

void check(VkResult result, const char* call);

// These need a `Library` named `library_`.
#define VK(name) SPIRULA_IMPORT(library_, name)
#define CHECKED(name, ...) check(VK(name)(__VA_ARGS__), #name)

inline constexpr uint32_t kNewestVulkan = VK_MAKE_API_VERSION(0, 1, 4, 0);

VkDevice openDevice(const Library& library, VkPhysicalDevice physical, uint32_t queueFamily,
                    const Launch& launch);

}  // namespace spirula::run
