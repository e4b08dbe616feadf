// The steps of `kernelInterface`.
#pragma once

#include <vector>

#include "ir/id_map.h"
#include "ir/module.h"
#include "target/target.h"

namespace spirula::legalize {

struct Kernel {
  Id entryPoint;
  Function* function;
};

// The SpecIds that the input's own constants have, in rising order.
using SpecIds = std::span<const uint32_t>;

// Replaces each ReadBuiltIn. For a shader, also settles where each workgroup size comes from.
void lowerBuiltIns(Module& m, const Target& target, const std::vector<Kernel>& kernels,
                   SpecIds used);

// Gives each parameter a type that the host can pass.
void widenKernelArguments(Module& m, const Target& target, const std::vector<Kernel>& kernels);

// Replaces the parameters with buffers, push constants and workgroup variables.
void bindShaderArguments(Module& m, const Target& target, const std::vector<Kernel>& kernels,
                         SpecIds used, bool pushConstants);

}  // namespace spirula::legalize
