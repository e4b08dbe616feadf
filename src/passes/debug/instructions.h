// Debug information as SPIR-V's extended instructions.
#pragma once

#include "emit/debug/info.h"
#include "passes/context.h"

namespace spirula {
class Module;
}

namespace spirula::debug {

// Needs: a legal module, after the last pass.
// Guarantees: it has NonSemantic.Shader.DebugInfo.100 or
// OpenCL.DebugInfo.100, and ordinary OpLines. Its other instructions are what they were.
void writeInstructions(Module& m, Info info, bool isNonSemantic, const PassContext& context);

// Guarantees: the module needs no OpNoLine, which the Khronos translator in many OpenCL drivers
// refuses. An instruction without a line gets that of the one before it in its block. Nor does it
// need an OpLine among parameters, on which that translator never returns.
void continueLines(Module& m);

// The way back from OpenCL.DebugInfo.100, for any module that the binary reader gives. It ties the
// lines to the result, and leaves the instructions for the caller to drop. What is malformed, or
// has no form here, is passed over.
Info readInstructions(Module& m);

// The numbers that both sets share, and then the shader set's own.
enum class DebugOp : uint32_t {
  // clang-format off
  None, Unit, Basic, Pointer, Qualifier, Array, Vector, Typedef, Signature, Enum, Composite, Member,
  Template = 14, Global = 18, Function = 20, Block, Discriminator, Scope, NoScope, InlinedAt, Local,
  Declare = 28, Value, Operation, Expression, Source = 35,
  Definition = 101, SourceContinued, Line, NoLine,
  // clang-format on
};
inline constexpr uint32_t kIsPublic = 3, kIsDefinition = 8, kIsDeclaration = 16, kIsArtificial = 32;

}  // namespace spirula::debug
