// One run of a kernel, as plain data. The drivers are loaded by a program of their own,
// spirula-launcher: a static program cannot load them, and a kernel that crashes its driver then
// ends only that program.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "reflect/description.h"

namespace spirula::run {

using Bytes = std::string;
using Extent = std::array<uint32_t, 3>;

// For OpenCL, a kernel's parameter. For Vulkan, a descriptor.
struct Slot {
  enum class Kind : uint8_t { Buffer, UniformBuffer, Value, Local };
  Kind kind = Kind::Buffer;
  uint32_t set = 0;
  uint32_t binding = 0;
  uint64_t localBytes = 0;
  Bytes bytes;
};

struct Specialization {
  uint32_t id = 0;
  Bytes bytes;
};

struct Launch {
  bool isOpenCl = false;
  bool onlyListsDevices = false;
  std::string device;  // An index or a part of a name; empty for the first.
  std::vector<uint32_t> words;
  std::string entryPoint;
  std::vector<reflect::DeviceNeed> needs;
  Extent groups{1, 1, 1};
  Extent local{1, 1, 1};
  uint32_t dimensions = 1;
  uint32_t subgroupSize = 0;  // Zero for any.
  bool hasSubgroupSizeMode = false;
  bool needsFullSubgroups = false;
  uint64_t workgroupBytes = 0;
  std::vector<Slot> slots;
  Bytes pushConstants;
  std::vector<Specialization> specializations;
  uint32_t timedRuns = 0;  // After the first run, and each from the same inputs.
};

struct Outcome {
  std::string error;
  std::vector<std::string> devices;    // All, if they were asked for; else the one that was used.
  std::vector<Bytes> buffers;          // For each slot, what it held after the first run.
  std::vector<double> microseconds;    // Of each timed run, from submission to completion.
  double firstRunCpuMicroseconds = 0;  // With the driver's compilation, which may be lazy.
};

// Hands the launch over and waits. Refuses with `fail`, so the outcome has no error.
Outcome execute(const Launch& launch);

}  // namespace spirula::run
