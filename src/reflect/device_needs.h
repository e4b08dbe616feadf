// The features, extensions and properties that a module needs of a Vulkan or OpenCL device.
#pragma once

#include "ir/global_order.h"
#include "reflect/description.h"

namespace spirula::reflect {

std::vector<DeviceNeed> findDeviceNeeds(const Module& m, const GlobalOrder& globals, bool isKernel);

}  // namespace spirula::reflect
