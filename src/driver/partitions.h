// Compiles the partitions of a large input, each from its import to its words, on several threads.
#pragma once

#include <optional>

#include "driver/driver.h"
#include "driver/pass_runner.h"
#include "target/partitions.h"

namespace spirula {

// The same for any number of threads. None if the input is to be compiled whole: its kernels depend
// on one another, or there is something to tell the user.
std::optional<Binary> compileInPartitions(Partitions& partitions, const CompileOptions& options,
                                          StageTimer& timer);

}  // namespace spirula
