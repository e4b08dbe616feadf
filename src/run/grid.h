// From the range of a launch, in OpenCL's terms, to what each API can dispatch.
#pragma once

#include <span>

#include "run/launch.h"

namespace spirula::run {

struct Range {
  std::optional<Extent> groups, global, local;
  Extent offset{};
  uint32_t dimensions = 1;  // The most axes that one of those was given with.
};

// `constants` may hold the workgroup size. Both refuse with `fail`.
Grid settleGrid(const reflect::EntryPoint& entry, const Range& range,
                std::span<const Specialization> constants);

// Vulkan has no offset, and only whole workgroups. So a last workgroup that is smaller takes a
// dispatch of its own, of which there are up to eight, and each is told where it lies.
std::vector<Dispatch> splitForVulkan(const HostChoices& choices, const reflect::EntryPoint& entry,
                                     const Dispatch& whole);

}  // namespace spirula::run
