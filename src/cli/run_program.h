// `spirula run` for a whole program in MLIR, which mlir-runner runs.
#pragma once

#include <vector>

#include "cli/command.h"
#include "run/values.h"

namespace spirula::cli {

void runProgram(const Source& source, const Arguments& arguments, CompileOptions options,
                std::vector<run::Value> values, Diagnostics& diagnostics);

}  // namespace spirula::cli
