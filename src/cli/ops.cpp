// spirula ops

#include "cli/command.h"
#include "from_mlir/from_mlir.h"
#include "support/files.h"

namespace spirula::cli {
namespace {

int runOps(const Arguments& arguments) {
  return withText({"spirula", ""}, [&](const Source&, Diagnostics&) {
#ifdef SPIRULA_WITH_LLVM
    writeOutput(arguments.value("--output", "-"), describeMlirOps());
#else
    fail({}, "this build of spirula has no MLIR, so it cannot write '{}'", arguments.value("--output", "-"));
#endif
  });
}

constexpr Option kOptions[] = {kOutputOption};

}  // namespace

constexpr Command kOpsCommand{"ops",
                              "List the MLIR ops that a kernel may hold, as Markdown",
                              "",
                              0,
                              0,
                              kOptions,
                              "spirula ops | grep vector.contract\n",
                              runOps};

}  // namespace spirula::cli
