// The features, extensions and properties that a module needs of a Vulkan or OpenCL device.
#pragma once

#include "ir/global_order.h"
#include "reflect/description.h"

namespace spirula::reflect {

// Needs: the description has its choices and entry points.
std::vector<DeviceNeed> findDeviceNeeds(const Module& m, const GlobalOrder& globals,
                                        const Description& description);

}  // namespace spirula::reflect
