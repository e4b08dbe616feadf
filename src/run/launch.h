// One run of a kernel, as plain data. The drivers are loaded by a program of their own,
// spirula-launcher: a static program cannot load them, and a kernel that crashes its driver then
// ends only that program.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reflect/description.h"
#include "run/image_layout.h"

namespace spirula::run {

using Bytes = std::string;
using Extent = std::array<uint32_t, 3>;

// Shaders reach narrow elements through whole words, and no API has empty buffers.
inline constexpr uint64_t kWord = 4;

// The address of a memory is to be added to the 64 bits at an offset.
struct Relocation {
  uint64_t offset = 0;
  uint32_t memory = 0;
};

// Bytes that may hold addresses, which only the device knows.
struct Data {
  Bytes bytes;
  std::vector<Relocation> relocations;
};

// A buffer or an image to make.
struct Allocation {
  uint64_t size = 0;
  bool isAddressed = false;  // Some data holds its address.
  std::optional<ImageLayout> image;
  bool isResident = false;  // A buffer that kernels use far more often than the host does.
};

// For OpenCL, a kernel's parameter. For Vulkan, a descriptor.
struct Slot {
  enum class Kind : uint8_t {
    Buffer,
    UniformBuffer,
    SampledImage,
    StorageImage,
    Sampler,
    // Only OpenCL has these.
    Value,
    Local,
    Null,
  };
  Kind kind = Kind::Buffer;
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t memory = 0;       // Of a buffer or an image: its place among the memories.
  uint32_t samplerBits = 0;  // The CLK_* flags of OpenCL C.
  uint64_t localBytes = 0;
  Data value;
};

struct Specialization {
  uint32_t id = 0;
  Bytes bytes;
};

// Counted in work-items. A Vulkan dispatch has whole workgroups and no offset; see run/grid.h.
struct Grid {
  std::array<uint64_t, 3> global{1, 1, 1};
  Extent local{1, 1, 1};
  Extent offset{};
  uint32_t dimensions = 1;

  uint64_t workgroupSize() const { return uint64_t{local[0]} * local[1] * local[2]; }
};

struct Dispatch {
  std::string entryPoint;
  Grid grid;
  uint32_t subgroupSize = 0;  // Zero for any.
  bool hasSubgroupSizeMode = false;
  bool needsFullSubgroups = false;
  uint64_t workgroupBytes = 0;
  std::vector<Slot> slots;
  // Only Vulkan has these. The constants override those of the program.
  Data pushConstants;
  std::vector<Specialization> specializations;
  std::optional<uint32_t> subgroupSizeSpecId;  // For the device's own size.
};

struct Launch {
  struct Memory : Allocation {
    Data contents;
  };

  bool isOpenCl = false;
  bool onlyListsDevices = false;
  std::string device;  // An index or a part of a name; empty for the first.
  std::vector<uint32_t> words;
  std::vector<reflect::DeviceNeed> needs;
  std::vector<Specialization> specializations;
  std::vector<Memory> memories;
  std::vector<Dispatch> constructors;  // They come first, and are not timed.
  std::vector<Dispatch> dispatches;
  uint32_t timedRuns = 0;  // After the first run, and each from the same inputs.
};

struct Outcome {
  std::vector<std::string> devices;    // All, if they were asked for; else the one that was used.
  std::vector<Bytes> memories;         // What each held after the first run.
  std::vector<double> microseconds;    // Of each timed run, from submission to completion.
  double firstRunCpuMicroseconds = 0;  // With the driver's compilation, which may be lazy.
};

// Replaces an earlier value of the same constant.
void specialize(std::vector<Specialization>& constants, Specialization constant);
// The bytes of a 32-bit number.
Bytes bytesOf(uint32_t word);
// Writes `part` into `block`, which grows to whole words as need be.
void place(Data& block, uint64_t offset, const Data& part);

}  // namespace spirula::run
