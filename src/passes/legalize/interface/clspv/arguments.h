// Gives one kernel's arguments their places in clspv's interface.
#pragma once

#include "passes/legalize/interface/clspv/program.h"

namespace spirula::legalize::clspv {

struct KernelPlaces {
  Id declaration;  // The kernel's instruction in the reflection.
  uint32_t set = 0;
  SpecIds usedSpecIds;
};

struct Taken {
  uint32_t bindings = 0;
  uint32_t nextSpecId = kFirstFreeSpecId;
};

// Replaces the parameters that are values or local memory. Those that stay are descriptors, and
// have their set and binding for `bindShaderArguments`.
Taken placeArguments(Module& m, const PassContext& context, const Kernel& kernel,
                     const KernelPlaces& places, Program& program, Reflection& reflection);

}  // namespace spirula::legalize::clspv
