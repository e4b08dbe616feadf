// The steps of `kernelInterface`.
#pragma once

#include <algorithm>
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

// Replaces each ReadBuiltIn. For a shader, also settles where each workgroup size comes from, and
// returns the specialization constant for `get_work_dim`, if that is asked. It has no SpecId yet.
Id lowerBuiltIns(Module& m, const Target& target, const std::vector<Kernel>& kernels, SpecIds used);

// Gives each parameter a type that the host can pass.
void widenKernelArguments(Module& m, const Target& target, const std::vector<Kernel>& kernels);

// Replaces the parameters with buffers, push constants and workgroup variables, and notes their
// places in the records.
void bindShaderArguments(Module& m, const Target& target, const std::vector<Kernel>& kernels,
                         SpecIds used, bool pushConstants);

}  // namespace spirula::legalize
