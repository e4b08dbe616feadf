// What a runtime needs to take apart the parameters that MLIR's host lowering passes to a kernel.
// A `gpu.binary` has one OpSourceExtension for each kernel, such as "mlir-signature s4,m2:4:0
// scale".
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spirula::reflect {

struct MlirParameter {
  bool isMemRef = false;
  uint32_t rank = 0;
  uint64_t elementBytes = 0;  // Or those of the value.
  uint64_t span = 0;          // The elements up to the last one; zero if the type leaves that open.
};

struct MlirSignature {
  std::string kernel;
  std::vector<MlirParameter> parameters;
};

std::string toText(const MlirSignature& signature);
std::optional<MlirSignature> parseMlirSignature(std::string_view text);

}  // namespace spirula::reflect
