// The interface that the hosts of clspv's modules expect, in place of ours.
#pragma once

#include "passes/context.h"
#include "passes/legalize/interface/steps.h"

namespace spirula::legalize::clspv {

// Lowers the built-ins and binds all arguments, as `PassOptions::clspv` says. The module then
// describes its interface with NonSemantic.ClspvReflection, and has no record of ours.
void bindInterface(Module& m, const PassContext& context, const ProgramResources& resources,
                   const std::vector<Kernel>& kernels, SpecIds used);

}  // namespace spirula::legalize::clspv
