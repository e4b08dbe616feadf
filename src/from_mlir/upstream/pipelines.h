// What upstream's passes do for us, before and after the kernels are compiled.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "from_mlir/upstream/tools.h"

namespace spirula::from_mlir {

// Whether the text is functions for the host, of which kernels must first be made.
bool isProgram(std::string_view text);
// The offset of the first kernel that is still a `gpu.launch` in host code.
std::optional<size_t> findInlineKernel(std::string_view text);
inline bool hasInlineKernels(std::string_view text) { return findInlineKernel(text).has_value(); }
bool hasHostFunction(std::string_view text, std::string_view name);

// To host code and a `gpu.module` for each kernel.
Optimization kernelsOfProgram(std::string_view text);
// Rids kernels of linalg and tensors, and gives other dialects the generic form.
Optimization loopsInKernels();
// For a module of `llvm.func`s that still hold other dialects.
Optimization restToLlvm();
// From host code and binaries to what mlir-runner runs for `spirula run`. `entry` may be empty.
Optimization hostToLlvm(std::string_view entry);

// What to say of an op that no kernel may hold.
std::string unsupportedOpMessage(std::string_view name);

}  // namespace spirula::from_mlir
