// OpenCL C to bitcode, through the installed clang.
#pragma once

#include <functional>
#include <string>

#include "driver/options.h"
#include "support/diagnostics.h"

namespace spirula {

// The result has line tables. clang's messages become diagnostics.
std::string compileOpenClC(const Source& source, const CompileOptions& options,
                           Diagnostics& diagnostics);

// Line tables take up to a third of clang's time, and only our own messages need them.
struct BitcodeWithLateLines {
  std::string bitcode;
  // Runs clang again, for the same code with line tables. Null if the options ask for them anyway.
  std::function<std::string()> makeLineTables;
};
BitcodeWithLateLines compileOpenClCWithLateLines(const Source& source,
                                                 const CompileOptions& options,
                                                 Diagnostics& diagnostics);

}  // namespace spirula
