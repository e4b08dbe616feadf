// A compute shader as clang's HLSL front end writes it and llc takes it: the Vulkan triple,
// resource handles, and the intrinsics `llvm.spv.*`.
#pragma once

#include "to_llvm/operation.h"

namespace spirula::to_llvm {

// Whether the variable is reached through a handle, and so is no global.
bool isResource(const Module& m, Id variable);
// As "x,y,z", by entry point. Needs: the specialization constants are not frozen yet.
IdHashMap<std::string> threadCountsOf(const Module& m);

// Each is null unless a shader has a form of its own for the instruction.
Handler shaderMemoryHandler(const Module& m, const Inst& inst);
Handler shaderIntrinsicHandler(const Module& m, const Inst& inst);

[[noreturn]] void refuseInShader(const Inst& inst, std::string_view what);

}  // namespace spirula::to_llvm
