// Tells a shader's driver which writes may be seen where. A kernel's driver assumes the worst.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

// In that model, nothing is Coherent.
bool needsVulkanMemoryModel(const Module& m, const Target& target);

// Needs: a buffer that overlaps no other is Restrict.
// Guarantees: the other buffers of an entry point are Aliased if one is written, and NonWritable
// and Coherent hold whichever of them are the same memory. A shader that needs the Vulkan memory
// model has it, with the meaning that it had.
void visibility(Module& m, const PassContext& context);

}  // namespace spirula::legalize
