// What MLIR's `spirv` ops and memory spaces say in the terms of a shader.
//
// Needs: pre-legal IR.
// Guarantees: a kernel has OpenCL.std in place of GLSL.std.450, and CrossWorkgroup in place of
// Uniform and PushConstant storage. A shader writes to neither of those.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

void shaderForms(Module& m, const PassContext& context);

}  // namespace spirula::legalize
