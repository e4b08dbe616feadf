// What a user can ask of a compilation.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spec/spec.h"
#include "target/target.h"

namespace spirula {

struct CompileOptions {
  std::optional<Target> target;  // Without one, the input decides.
  std::vector<Extension> extensions;
  std::vector<Capability> without;
  std::optional<bool> optimize;  // By default, for kernels but not for SPIR-V.
  bool debugLines = false;
  bool pushConstants = false;
  std::string moduleName;               // Which one, of several modules in the input.
  std::vector<std::string> clangFlags;  // For OpenCL C.
};

}  // namespace spirula
