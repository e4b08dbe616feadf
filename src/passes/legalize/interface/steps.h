// The steps of `kernelInterface`.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "ir/id_map.h"
#include "ir/kernel_interface.h"
#include "ir/module.h"
#include "target/target.h"

namespace spirula::legalize {

struct Kernel {
  KernelInterface* record;
  Function* function;
};

// The SpecIds that the input's own constants have, in rising order.
using SpecIds = std::span<const uint32_t>;
// The constants below this one are the workgroup size.
inline constexpr uint32_t kFirstFreeSpecId = 3;

inline uint32_t unusedSpecId(SpecIds used, uint32_t from) {
  while (std::ranges::binary_search(used, from)) ++from;
  return from;
}

// The specialization constants that stand for what a Vulkan dispatch cannot say. They have no
// SpecIds yet.
struct LaunchValues {
  Id workDim;
  std::map<std::pair<LaunchConstant::Kind, uint32_t>, Id> byAxis;
};

// What a shader's launch may have beyond that.
struct LaunchForms {
  bool hasWorkDim = true;
  bool hasOffset = true;
  bool hasRegions = true;    // Its last workgroups may be smaller. Needs: `hasOffset`.
  bool mayBeLeftOut = true;  // A host need not set the values, so zero is a default.
};

// Replaces each ReadBuiltIn. For a shader, also settles where each workgroup size comes from.
LaunchValues lowerBuiltIns(Module& m, const Target& target, const std::vector<Kernel>& kernels,
                           SpecIds used, LaunchForms forms);

// Gives each parameter a type that the host can pass.
void widenKernelArguments(Module& m, const Target& target, const std::vector<Kernel>& kernels);

// Replaces the parameters with buffers, push constants and workgroup variables, and notes their
// places in the records.
void bindShaderArguments(Module& m, const Target& target, const std::vector<Kernel>& kernels,
                         SpecIds used, bool pushConstants);

}  // namespace spirula::legalize
