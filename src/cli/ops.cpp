// spirula ops

#include "cli/command.h"
#include "driver/type_conversion.h"
#include "support/output_file.h"

namespace spirula::cli {
namespace {

int runOps(const Arguments& arguments) {
  return withText({"spirula", ""}, [&](const Source&, Diagnostics&) {
    writeOutput(arguments.value("--output", "-"), listOps());
  });
}

constexpr Flag kFlags[] = {kOutputFlag};

}  // namespace

constexpr Command kOpsCommand{
    .name = "ops",
    .summary = "List the MLIR ops that a kernel may hold, as Markdown",
    .minPositionals = 0,
    .maxPositionals = 0,
    .flags = kFlags,
    .examples = "spirula ops | grep vector.contract",
    .run = runOps,
};

}  // namespace spirula::cli
