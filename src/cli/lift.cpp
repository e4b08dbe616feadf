// spirula lift

#include "cli/command.h"
#include "driver/lift_to_llvm.h"
#include "support/files.h"
#include "text/text.h"

namespace spirula::cli {
namespace {

int runLiftToLlvm(const Arguments& arguments, const CompileOptions& options,
                  const std::string& output) {
  const auto builtins = parseBuiltinNames(arguments.value("--builtins", "cl2.0"));
  if (!builtins) throw UsageError{"--builtins takes cl1.2, cl2.0 or spv-ir"};
  if (arguments.has("--plain")) throw UsageError{"--plain is for --to mlir"};
  return withInput(arguments.positionals[0], [&](const Source& source, Diagnostics& diagnostics) {
    VerifiedModule verified = loadForLlvm(source, options, diagnostics);
    writeOutput(output, liftToLlvm(verified, {.builtins = *builtins,
                                              .bitcode = output.ends_with(".bc"),
                                              .skipTearDown = true}));
  });
}

int runLift(const Arguments& arguments) {
  const CompileOptions options = compileOptions(arguments);
  const std::string output = arguments.value("--output", "-");
  const std::string form = arguments.value("--to", "mlir");
  if (form == "llvm") return runLiftToLlvm(arguments, options, output);
  if (form != "mlir") throw UsageError{"--to takes mlir or llvm"};
  if (arguments.has("--builtins")) throw UsageError{"--builtins is for --to llvm"};
  return withInput(arguments.positionals[0], [&](const Source& source, Diagnostics& diagnostics) {
    const VerifiedModule verified = compileOne(source, options, diagnostics);
    writeOutput(output, text::print(verified.module, {.plain = arguments.has("--plain")}));
  });
}

constexpr Option kOptions[] = {
    kOutputOption,
    {"--to", "FORM",
     "mlir, the default, or llvm: bitcode if the output ends in .bc, and else text"},
    {"--builtins", "NAMES", "For LLVM IR, name builtins as cl1.2, cl2.0 (the default) or spv-ir"},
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
