// Running one command on many inputs.
#pragma once

#include "cli/command.h"

namespace spirula::cli {

// Where threads share the inputs, each input gets one. Inputs in OpenCL C share runs of clang.
CompileOptions optionsForEachInput(const Arguments& arguments);

// Calls `job` with the index of each input, from several threads, and returns the worst exit
// status. On a terminal, a line shows the progress.
int forEachInput(const Arguments& arguments, FunctionRef<int(size_t)> job);

}  // namespace spirula::cli
