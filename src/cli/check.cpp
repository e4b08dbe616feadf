// spirula check

#include "cli/jobs.h"
#include "driver/driver.h"

namespace spirula::cli {
namespace {

int runCheck(const Arguments& arguments) {
  const CompileOptions options = optionsForEachInput(arguments);
  return forEachInput(arguments, [&](size_t index) {
    return withInput(arguments.positionals[index],
                     [&](const Source& source, Diagnostics& diagnostics) {
                       compile(source, options, diagnostics, Repairs::Refused);
                     });
  });
}

}  // namespace

constexpr Command kCheckCommand{
    .name = "check",
    .summary = "Verify inputs of any kind, and write nothing",
    .positional = "IN",
    .maxPositionals = kAnyNumber,
    .compiles = true,
    .examples =
        "spirula check shader.spv --target vulkan1.2\n"
        "spirula check edited.mlir",
    .run = runCheck,
};

}  // namespace spirula::cli
