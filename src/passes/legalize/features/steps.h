// The steps of the pass `features`, a file each, and what they share.
#pragma once

#include <optional>
#include <string_view>

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

// Without their extension, function pointers become numbers and calls through them switches, if the
// module has kernels and shares no pointer with a function that it imports.
void lowerFunctionPointers(Module& m, const PassContext& context);
// For the calls of emit/resources.h. The resources that a kernel uses and its push constants become
// its parameters, and an invocation's own variables its local ones. Their users are inlined.
void moveResourcesIntoKernels(Module& m);
// Where nothing can be exported, only what kernels reach stays. Refuses imports that nothing could
// supply, and LLVM's intrinsics unless the user allows them.
void settleLinkage(Module& m, const PassContext& context);
// Refuses the function pointers that are left, without their extension, and recursion in an OpenCL
// kernel.
void checkCalls(Module& m, const Target& target);
// Refuses a variable whose initializer leads back to it, but in a shader.
void checkInitializers(const Module& m, const Target& target);
void checkMatrices(const Module& m, const Target& target);
// Refuses pipes and device-side enqueue in a shader.
void checkDeviceQueues(const Module& m, const Target& target);
// Drops each printf that comes right before a trap, if only those would need a buffer of the
// host's.
void dropAssertionMessages(Module& m, const PassContext& context);
// An OpVariableLengthArrayINTEL becomes a variable, if its size has a small bound and no two of its
// results are in use at once. Any other needs the extension.
void lowerAllocations(Module& m, const Target& target);
// Also puts constructors in the interface record, and refuses destructors for a shader.
void filterExecutionModes(Module& m, const PassContext& context);
void filterDecorations(Module& m, const Target& target);
// Assumptions, expected values, loop and function controls, texels' signs and the source language.
void filterHints(Module& m, const Target& target);
// Makes f32 division and square roots correctly rounded, but for those whose flags allow less.
void roundDivideAndSqrt(Module& m, const Target& target);

// Whether to keep something that the module would be right without. A device may lack the latest
// SPIR-V version of its API, so a hint never raises the version there.
bool takesHint(const Target& target, const spec::Availability& availability);

template <typename Enum>
bool takesHint(const Target& target, Enum value) {
  const spec::Enumerant* found = spec::findEnumerant(kindOf(value), static_cast<uint32_t>(value));
  return found != nullptr && takesHint(target, found->availability);
}

// Whether the target has a decoration or an execution mode, and each enumerant among its operands.
bool allowsEnumerant(const Target& target, OperandKind kind, uint32_t value, Operands parameters);

inline bool kernelHas(const Target& target, Capability capability) {
  return !target.isShader && target.allows(capability);
}

// For `what`, which kernels can have through an extension that the target lacks.
[[noreturn]] void refuseExtension(const Target& target, Loc loc, Extension extension,
                                  std::string_view what);

// The function whose address the pointer is, if that is plain to see.
Id functionAt(const Module& m, Id pointer);
[[noreturn]] void refuseMismatchedCall(const Module& m, Loc loc, Id callee);
void refuseFunctionAddresses(const Module& m, const Target& target);

struct Use {
  Id value;
  Loc loc;
};
// The first operand for which `wanted` holds, in the functions, the exported variables, and the
// initializers that those lead to.
std::optional<Use> findUse(const Module& m, FunctionRef<bool(Id)> wanted);

}  // namespace spirula::legalize
