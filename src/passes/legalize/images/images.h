// OpenCL's images and samplers as Vulkan's. docs/images.md says what the host must do.
//
// Needs: pre-legal IR in which no image or sampler is in memory, and no call passes any but those
// of passable.h. Guarantees: in a shader, each image instruction is one of Vulkan's, on a parameter
// that has a Vulkan type. A sampler is a parameter or an OpConstantSampler, and takes normalised
// coordinates. What OpenCL can ask and Vulkan cannot tell comes in extra parameters.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

void images(Module& m, const PassContext& context);

}  // namespace spirula::legalize
