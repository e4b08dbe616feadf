// Runs the pipeline on the partitions of a large module, on several threads.
#pragma once

#include <optional>

#include "driver/pass_runner.h"

namespace spirula {

// The legal module, which is the same for any number of threads. None if `m` is to be compiled
// whole: it is small, its kernels depend on one another, or a pass has something to tell the user.
std::optional<Module> compileInPartitions(const Module& m, const PassContext& context,
                                          const CompileOptions& options, StageTimer& timer);

}  // namespace spirula
