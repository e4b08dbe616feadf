// spirula lift

#include "cli/command.h"
#include "driver/lift_to_llvm.h"
#include "support/output_file.h"
#include "text/plain_loops.h"
#include "text/print_in_pieces.h"
#include "tricks/process/heap.h"

namespace spirula::cli {
namespace {

int runLiftToLlvm(const Arguments& arguments, const CompileOptions& options,
                  const std::string& output, bool asBitcode) {
  LlvmOptions llvm = llvmOptions(arguments, asBitcode);
  llvm.skipTearDown = options.skipTearDown;
  if (arguments.has("--plain")) throw UsageError{"--plain is for --to mlir"};
  return withInput(arguments.positionals[0], output,
                   [&](const Source& source, Diagnostics& diagnostics) {
                     VerifiedModule verified = loadForLlvm(source, options, diagnostics);
                     writeOutput(output, liftToLlvm(verified, llvm));
                   });
}

int runLift(const Arguments& arguments) {
  const CompileOptions options = compileOptions(arguments);
  const std::string output = arguments.value("--output", "-");
  const bool isNamedForLlvm = output.ends_with(".ll") || output.ends_with(".bc");
  const std::string form = arguments.value("--to", isNamedForLlvm ? "llvm" : "mlir");
  if (form != "mlir") {
    return runLiftToLlvm(arguments, options, output, form == "bitcode" || output.ends_with(".bc"));
  }
  for (const Flag& flag : {kBuiltinsFlag, kLlvmVersionFlag}) {
    if (arguments.has(flag.names)) throw UsageError{fmt::format("{} is for --to llvm", flag.names)};
  }
  return withInput(
      arguments.positionals[0], output, [&](const Source& source, Diagnostics& diagnostics) {
        VerifiedModule verified = compileOne(source, options, diagnostics);
        const bool plain = arguments.has("--plain");
        if (plain) text::isolateLoopHeaders(verified.module);
        OutputFile file(output);
        text::printInPieces(
            verified.module, {.plain = plain},
            {[&](std::string_view piece) { file.append(piece); },
             [&](size_t count, std::string_view start) { file.replaceStart(count, start); }});
        file.commit();
        if (options.skipTearDown) tricks::leaveToExit(std::move(verified));
      });
}

constexpr Flag kFlags[] = {kOutputFlag, kToFlag, kBuiltinsFlag, kLlvmVersionFlag, kPlainFlag};

}  // namespace

constexpr Command kLiftCommand{
    .name = "lift",
    .summary = "Turn SPIR-V into MLIR's spirv dialect, or a compute kernel into LLVM IR",
    .positional = "IN",
    .flags = kFlags,
    .compiles = true,
    .examples =
        "spirula lift shader.spv -o shader.mlir\n"
        "spirula lift kernel.spv --to llvm -o kernel.bc\n"
        "spirula lift fft.mlir --target vulkan   # compiles it first",
    .run = runLift,
};

}  // namespace spirula::cli
