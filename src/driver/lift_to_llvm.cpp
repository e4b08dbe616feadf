#include "driver/lift_to_llvm.h"

namespace spirula {

#ifdef SPIRULA_WITH_LLVM
std::string liftToLlvm(VerifiedModule& verified, const LlvmOptions& options) {
  verified.requireWellTyped("lifted to LLVM IR");
  return toLlvm(verified.module, options);
}
#else
std::string liftToLlvm(VerifiedModule& /*verified*/, const LlvmOptions& /*options*/) {
  fail({}, "this build of spirula has no LLVM, and lifts only to MLIR");
}
#endif

std::optional<opencl::BuiltinNames> parseBuiltinNames(std::string_view name) {
  if (name == "CL1.2" || name == "cl1.2") return opencl::BuiltinNames::OpenCl12;
  if (name == "CL2.0" || name == "cl2.0") return opencl::BuiltinNames::OpenCl20;
  if (name == "SPV-IR" || name == "spv-ir") return opencl::BuiltinNames::Spirv;
  return std::nullopt;
}

}  // namespace spirula
