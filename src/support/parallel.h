// Sharing independent jobs among threads.
#pragma once

#include <cstddef>

#include "support/function_ref.h"

namespace spirula {

// Calls `job` with each index below `count`, starting them in rising order. The caller is worker 0,
// and no more threads are started than there are further jobs; `threads` is at least 1. Once a job
// throws, no later one starts, and the exception of the lowest index is rethrown.
void forEachInParallel(size_t count, unsigned threads,
                       FunctionRef<void(size_t index, unsigned worker)> job);

}  // namespace spirula
