// The choices that clspv's flags make about a module's interface. docs/clspv.md has the rules.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ir/interface_clspv.h"

namespace spirula {

struct ClspvLayout {
  // Where arguments that are passed by value go.
  enum class Values : uint8_t { Default, UniformBuffer, PushConstants };

  Values values = Values::Default;
  bool clustersValues = true;
  bool constantsAreUniform = false;  // The buffers of `constant` pointers.
  bool hasSetForEachKernel = false;
  uint32_t maxPushConstantBytes = 128;
  uint32_t maxUniformBytes = 64 << 10;

  bool hasWorkDim = true;
  bool hasGlobalOffset = false;
  bool pushesGlobalOffset = false;
  bool hasRegions = false;  // The last workgroups of a launch may be smaller.

  bool hasPrintf = false;
  uint32_t printfBufferBytes = 1 << 20;
  std::vector<uint32_t> widthsRoundedToEven;

  std::map<std::string, std::vector<DeclaredArgument>, std::less<>> declared;  // By kernel.
};

}  // namespace spirula
