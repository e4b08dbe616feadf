// spirula ops

#include "cli/command.h"
#include "driver/type_conversion.h"
#include "support/files.h"

namespace spirula::cli {
namespace {

int runOps(const Arguments& arguments) {
  return withText({"spirula", ""}, [&](const Source&, Diagnostics&) {
    writeOutput(arguments.value("--output", "-"), listOps());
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
