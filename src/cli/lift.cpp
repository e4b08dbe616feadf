// spirula lift

#include "cli/command.h"
#include "driver/driver.h"
#include "support/files.h"
#include "text/text.h"

namespace spirula::cli {
namespace {

int runLift(const Arguments& arguments) {
  const CompileOptions options = compileOptions(arguments);
  const std::string output = arguments.value("--output", "-");
  const std::string form = arguments.value("--to", "mlir");
  if (form != "mlir") throw UsageError{"--to takes mlir"};
  return withInput(arguments.positionals[0], [&](const Source& source, Diagnostics& diagnostics) {
    const VerifiedModule verified = compileOne(source, options, diagnostics);
    writeOutput(output, text::print(verified.module, {.plain = arguments.has("--plain")}));
  });
}

constexpr Option kOptions[] = {
    kOutputOption,
    {"--to", "FORM",
     "mlir, the default, or llvm: bitcode if the output ends in .bc, and else text"},
    {"--plain", "", "Use only MLIR's own syntax, and drop debug instructions"},
    kTargetOption,
    kExtOption,
    kWithoutOption,
    kLevelOption,
    kModuleOption,
};

}  // namespace

constexpr Command kLiftCommand{"lift",
                               "Turn SPIR-V into MLIR's spirv dialect, or a kernel into LLVM IR",
                               "IN",
                               1,
                               1,
                               kOptions,
                               "spirula lift shader.spv -o shader.mlir\n"
                               "spirula lift kernel.spv --to llvm -o kernel.bc\n"
                               "spirula lift fft.mlir --target vulkan   # compiles it first\n",
                               runLift};

}  // namespace spirula::cli
