// Keeps devices open, and their programs built, from one launch to the next. All here refuse with
// `fail`.
#pragma once

#include "run/device/device.h"
#include "run/lru_cache.h"

namespace spirula::run {

class OpenDevice {
 public:
  explicit OpenDevice(std::unique_ptr<Device> device) : device_(std::move(device)) {}

  std::unique_ptr<Memory> allocate(const Allocation& allocation) {
    return device_->allocate(allocation);
  }
  // Its variables have their first values.
  std::shared_ptr<Program> load(std::span<const uint32_t> words,
                                std::span<const Specialization> constants);

 private:
  static constexpr size_t kKeptPrograms = 128;

  std::unique_ptr<Device> device_;
  LruCache<std::shared_ptr<Program>> programs_{kKeptPrograms};
};

// Those of one API.
class Devices {
 public:
  explicit Devices(bool isOpenCl) : driver_(openDriver(isOpenCl)), names_(driver_->deviceNames()) {}

  const std::vector<std::string>& names() const { return names_; }
  // A device has just the features that are needed, so other needs open it once more.
  std::shared_ptr<OpenDevice> open(const std::string& wish,
                                   std::span<const reflect::DeviceNeed> needs);

 private:
  static constexpr size_t kKeptDevices = 8;

  std::unique_ptr<Driver> driver_;
  std::vector<std::string> names_;
  LruCache<std::shared_ptr<OpenDevice>> devices_{kKeptDevices};
};

}  // namespace spirula::run
