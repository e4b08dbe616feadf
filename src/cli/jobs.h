// Running one command on many inputs.
#pragma once

#include "cli/command.h"

namespace spirula::cli {

inline constexpr Flag kJobsFlag{"-j,--jobs", "N",
                                "How many inputs to work on at once; by default one for each core"};

// Calls `job` with the index of each input, from several threads, and returns the worst exit
// status. On a terminal, a line shows the progress.
int forEachInput(const Arguments& arguments, FunctionRef<int(size_t)> job);

}  // namespace spirula::cli
