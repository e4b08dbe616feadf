// Tells a shader's driver which writes may be seen where. A kernel's driver assumes the worst.
#pragma once

#include "ir/module.h"
#include "target/target.h"

namespace spirula::legalize {

// Marks the buffers of each entry point that may be one and the same.
void markAliasedBuffers(Module& m);

// Moves a shader that needs the Vulkan memory model to it, with the meaning that it had.
void chooseMemoryModel(Module& m, const Target& target);

}  // namespace spirula::legalize
