// spirula check

#include "cli/jobs.h"
#include "driver/driver.h"

namespace spirula::cli {
namespace {

int runCheck(const Arguments& arguments) {
  const CompileOptions options = compileOptions(arguments);
  return forEachInput(arguments, [&](size_t index) {
    return withInput(arguments.positionals[index],
                     [&](const Source& source, Diagnostics& diagnostics) {
                       compile(source, options, diagnostics, Repairs::Refused);
                     });
  });
}

constexpr Option kOptions[] = {kTargetOption, kExtOption,     kWithoutOption, kModuleOption,
                               kDefineOption, kIncludeOption, kClStdOption,   kJobsOption};

}  // namespace

constexpr Command kCheckCommand{"check",
                                "Verify inputs of any kind, and write nothing",
                                "IN",
                                1,
                                -1,
                                kOptions,
                                "spirula check shader.spv --target vulkan1.2\n"
                                "spirula check edited.mlir\n",
                                runCheck};

}  // namespace spirula::cli
