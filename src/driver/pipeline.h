// From the front ends' pre-legal IR to a module that only lacks its declarations.
#pragma once

#include "ir/module.h"
#include "target/target.h"

namespace spirula {

struct PipelineOptions {
  bool optimize = true;
  bool pushConstants = false;
};

void lowerKernels(Module& m, const Target& target, const PipelineOptions& options);

}  // namespace spirula
