#include "run/device/device.h"

#include <cstring>

#include "run/device/library.h"

namespace spirula::run {

std::unique_ptr<Driver> openDriver(bool isOpenCl) {
  std::unique_ptr<Driver> driver = isOpenCl ? openOpenCl() : openVulkan();
  if (!driver->deviceNames().empty()) return driver;
  if (isOpenCl) {
    fail({}, "there is no OpenCL device; install a driver that takes SPIR-V, such as PoCL");
  }
  fail({},
       "there is no Vulkan device; install a driver, such as lavapipe (on Debian it is in "
       "mesa-vulkan-drivers)");
}

size_t chooseDevice(const std::vector<std::string>& names, const std::string& wish) {
  const bool isIndex = !wish.empty() && wish.find_first_not_of("0123456789") == std::string::npos;
  for (size_t index = 0; index < names.size(); ++index) {
    if (isIndex ? wish == std::to_string(index) : names[index].find(wish) != std::string::npos) {
      return index;
    }
  }
  fail({}, "there is no device '{}'; `spirula run --list-devices` lists them", wish);
}

Bytes resolve(const Data& data, Memories memories) {
  Bytes bytes = data.bytes;
  for (const auto& [offset, target] : data.relocations) {
    uint64_t address = 0;
    std::memcpy(&address, &bytes[offset], sizeof address);
    address += memories[target]->address();
    std::memcpy(&bytes[offset], &address, sizeof address);
  }
  return bytes;
}

}  // namespace spirula::run
