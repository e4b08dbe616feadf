// A kernel module as LLVM IR for the `spir` and `spir64` triples.
#pragma once

#include <string>
#include <string_view>

#include "ir/module.h"
#include "opencl/raise/raise.h"

namespace spirula {

struct LlvmOptions {
  opencl::BuiltinNames builtins = opencl::BuiltinNames::OpenCl20;
  // Images, samplers, events and the like are plain pointers, as drivers' libraries take them,
  // rather than the `target("spirv.*")` types that clang makes.
  bool handlesArePointers = false;
  bool bitcode = false;
  bool skipTearDown = false;  // The process ends soon, so memory may be left to it.
};

// Needs: a verified module, which is of no more use afterwards. A shader is refused. Each
// specialization constant gets its default value.
std::string toLlvm(Module& m, const LlvmOptions& options);

// Such as "22.1.0". Only this version of LLVM and later ones read what `toLlvm` writes.
std::string_view llvmVersion();

}  // namespace spirula
