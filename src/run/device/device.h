// What Vulkan and OpenCL have in common. All here refuse with `fail`. An object must outlive those
// that it made, and memory the tasks that use it.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "run/launch.h"

namespace spirula::run {

// A buffer or an image on a device. An image is written and read whole.
class Memory {
 public:
  virtual ~Memory() = default;

  virtual void write(uint64_t offset, std::string_view bytes) = 0;
  virtual void read(uint64_t offset, std::span<char> bytes) = 0;
  // Needs: `Allocation::isAddressed`.
  virtual uint64_t address() const = 0;
};
using Memories = std::span<Memory* const>;

// A dispatch that is ready to run, any number of times.
class Task {
 public:
  virtual ~Task() = default;

  virtual void runAndWait() = 0;
};

// A module on a device. On OpenCL it holds the program-scope variables.
class Program {
 public:
  virtual ~Program() = default;

  // The dispatch names memory by its place among `memories`.
  virtual std::unique_ptr<Task> prepare(const Dispatch& dispatch, Memories memories) = 0;
};

class Device {
 public:
  virtual ~Device() = default;

  virtual std::unique_ptr<Memory> allocate(const Allocation& allocation) = 0;
  virtual std::unique_ptr<Program> load(std::span<const uint32_t> words,
                                        std::span<const Specialization> constants) = 0;
};

class Driver {
 public:
  virtual ~Driver() = default;

  virtual std::vector<std::string> deviceNames() = 0;
  // For modules with these needs.
  virtual std::unique_ptr<Device> open(size_t device,
                                       std::span<const reflect::DeviceNeed> needs) = 0;
};

// It has a device, at least.
std::unique_ptr<Driver> openDriver(bool isOpenCl);
// `wish` is an index or a part of a name; empty for the first.
size_t chooseDevice(const std::vector<std::string>& names, const std::string& wish);
// The bytes, with the addresses filled in.
Bytes resolve(const Data& data, Memories memories);

}  // namespace spirula::run
