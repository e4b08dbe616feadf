// `gpu.binary` in MLIR text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spirula::from_mlir {

struct GpuBinary {
  std::string name;
  std::string bytes;
  std::string target{};  // An attribute; only for writing.
};

// Each object that is SPIR-V.
std::vector<GpuBinary> readGpuBinaries(std::string_view text);

std::vector<std::string> namesOfGpuModules(std::string_view text);

// The text with each binary in place of the `gpu.module` of its name, and all else as it was.
std::string replaceGpuModules(std::string_view text, const std::vector<GpuBinary>& binaries);

// The `gpu.module` of this name as a `builtin.module`, with the aliases and resources around it.
// Needs: the text is in generic form.
std::string isolateGpuModule(std::string_view text, std::string_view name);

}  // namespace spirula::from_mlir
