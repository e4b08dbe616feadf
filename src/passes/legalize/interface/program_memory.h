// What a shader cannot hold by itself, and so takes from its host in descriptor set 1.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

// Needs: `addresses` has run.
// Guarantees: a shader has no literal sampler. Its module-level variables have a binding and no
// initializer if they are written, externally initialized or large, or if a buffer may point to
// them. The record has the settings of each sampler, and the first bytes of each variable.
void programMemory(Module& m, const PassContext& context);

}  // namespace spirula::legalize
