// From a verified kernel module to LLVM IR.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "driver/driver.h"
#include "driver/flags.h"
#include "to_llvm/to_llvm.h"

namespace spirula {

inline constexpr Flag kLlvmVersionFlag{"--llvm-version", "N",
                                       "The oldest LLVM that must read the bitcode; by default 15"};

// From `kBuiltinsFlag` and `kLlvmVersionFlag`. Throws `UsageError`.
LlvmOptions llvmOptions(const Arguments& arguments, bool asBitcode);

// Like `compileOne`. The Khronos translator's binaries often break three rules that mean nothing to
// LLVM, so these are mended first: the entry points' interfaces, the order of blocks, and phis that
// name a predecessor twice.
VerifiedModule loadForLlvm(const Source& source, const CompileOptions& options,
                           Diagnostics& diagnostics);

// Text or bitcode. It fails in a build without LLVM. The module is of no more use afterwards.
std::string liftToLlvm(VerifiedModule& verified, const LlvmOptions& options);

// From "CL1.2", "CL2.0" or "SPV-IR", in either case.
std::optional<opencl::BuiltinNames> parseBuiltinNames(std::string_view name);

}  // namespace spirula
