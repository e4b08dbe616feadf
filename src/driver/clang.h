// OpenCL C to bitcode, through the installed clang.
#pragma once

#include <string>

#include "driver/options.h"
#include "support/diagnostics.h"

namespace spirula {

// Runs $SPIRULA_CLANG, or else the newest clang on the path. Its messages become diagnostics.
std::string compileOpenClC(const Source& source, const CompileOptions& options,
                           Diagnostics& diagnostics);

}  // namespace spirula
