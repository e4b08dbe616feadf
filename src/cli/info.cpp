// spirula info

#include "cli/command.h"
#include "driver/driver.h"
#include "reflect/reflect.h"
#include "support/files.h"

namespace spirula::cli {
namespace {

int runInfo(const Arguments& arguments) {
  const CompileOptions options = compileOptions(arguments);
  return withInput(arguments.positionals[0], [&](const Source& source, Diagnostics& diagnostics) {
    const reflect::Description description =
        reflect::describe(compileOne(source, options, diagnostics).module);
    writeOutput(arguments.value("--output", "-"),
                arguments.has("--json") ? toJson(description) : toText(description));
  });
}

constexpr Option kOptions[] = {{"--json", "", "Write versioned JSON, for programs"},
                               kOutputOption,
                               kTargetOption,
                               kExtOption,
                               kWithoutOption,
                               kLevelOption,
                               kPushConstantsOption,
                               kModuleOption,
                               kDefineOption,
                               kIncludeOption,
                               kClStdOption};

}  // namespace

constexpr Command kInfoCommand{
    "info",
    "Show entry points, arguments, layouts, and what a device must offer",
    "IN",
    1,
    1,
    kOptions,
    "spirula info shader.spv\n"
    "spirula info fft.mlir --target vulkan --json\n",
    runInfo};

}  // namespace spirula::cli
