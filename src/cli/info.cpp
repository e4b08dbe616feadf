// spirula info

#include "cli/command.h"
#include "driver/driver.h"
#include "reflect/reflect.h"
#include "support/output_file.h"

namespace spirula::cli {
namespace {

int runInfo(const Arguments& arguments) {
  const CompileOptions options = compileOptions(arguments);
  const std::string output = arguments.value("--output", "-");
  return withInput(
      arguments.positionals[0], output, [&](const Source& source, Diagnostics& diagnostics) {
        const reflect::Description description =
            reflect::describe(compileOne(source, options, diagnostics).module);
        writeOutput(output, arguments.has("--json") ? toJson(description) : toText(description));
      });
}

constexpr Flag kFlags[] = {kJsonFlag, kOutputFlag};

}  // namespace

constexpr Command kInfoCommand{
    .name = "info",
    .summary = "Show entry points, arguments, layouts, and what a device must offer",
    .positional = "IN",
    .flags = kFlags,
    .compiles = true,
    .examples =
        "spirula info shader.spv\n"
        "spirula info fft.mlir --target vulkan --json",
    .run = runInfo,
};

}  // namespace spirula::cli
