// A module as LLVM IR: kernels for the `spir` and `spir64` triples, and compute shaders for
// Vulkan's.
#pragma once

#include <string>
#include <string_view>

#include "emit/debug/info.h"
#include "ir/module.h"
#include "opencl/raise/raise.h"

namespace spirula {

inline constexpr unsigned kOldestLlvm = 15, kNewestLlvm = 22;

struct LlvmOptions {
  opencl::BuiltinNames builtins = opencl::BuiltinNames::OpenCl20;
  // Images, samplers, events and the like are plain pointers, as drivers' libraries take them,
  // rather than the `target("spirv.*")` types that clang makes. Before LLVM 16 they always are.
  bool handlesArePointers = false;
  bool bitcode = false;
  // The oldest LLVM that must read the bitcode. Zero is `kOldestLlvm`, or for text and for shaders
  // the newest.
  unsigned version = 0;
  bool keepsSpecConstants = false;  // As calls. Otherwise each gets its default value.
  bool skipTearDown = false;        // The process ends soon, so memory may be left to it.
};

// Needs: a verified module, which is of no more use afterwards.
std::string toLlvm(Module& m, debug::Info debugInfo, const LlvmOptions& options);

// Such as "22.1.0": the LLVM whose syntax text has.
std::string_view llvmVersion();

}  // namespace spirula
