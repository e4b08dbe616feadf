// Text in upstream's style leaves out things that a valid module needs. These add them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/module.h"

namespace spirula::text {

// `spirv.interface_var_abi`
struct ArgumentAbi {
  uint32_t set = 0;
  uint32_t binding = 0;
  StorageClass storage = StorageClass::StorageBuffer;  // For an argument that is not a pointer.
};

// `spirv.entry_point_abi`
struct KernelAbi {
  Id function;
  std::string name;
  std::vector<uint32_t> workgroupSize{};
  std::optional<uint32_t> subgroupSize{};
  std::optional<uint32_t> targetWidth{};
  std::vector<ArgumentAbi> arguments{};
};

// Makes each an entry point. A shader's arguments become variables.
void lowerKernelAbis(Module& m, std::span<const KernelAbi> kernels);

// Adds imports for declarations, `Block` decorations and layouts for buffers, entry points'
// interfaces, and a fragment shader's origin.
void repairModule(Module& m);

}  // namespace spirula::text
