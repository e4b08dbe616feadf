// Tells a shader's driver which writes may be seen where. A kernel's driver assumes the worst.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

// Guarantees: the buffers of each entry point that may be one and the same are marked so. A shader
// that needs the Vulkan memory model has it, with the meaning that it had.
void visibility(Module& m, const PassContext& context);

}  // namespace spirula::legalize
