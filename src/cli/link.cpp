// spirula link

#include "driver/link.h"

#include <deque>

#include "binary/binary.h"
#include "cli/command.h"
#include "cli/file_guard.h"
#include "platform/file.h"
#include "support/files.h"
#include "support/output_file.h"

namespace spirula::cli {
namespace {

int runLink(const Arguments& arguments) {
  CompileOptions options = compileOptions(arguments);
  options.specializations = arguments.values("--spec");
  const std::string output = arguments.value("--output");
  if (output.empty()) throw UsageError{"link needs an output; name it with -o"};
  if (output == "-" && platform::kStandardOutput.isTerminal())
    throw UsageError{"SPIR-V is binary and would garble the terminal; name a file with -o"};
  std::deque<InputFile> files;  // They outlive the diagnostics, which quote from them.
  return withText({}, [&](const Source&, Diagnostics& diagnostics) {
    std::vector<Source> sources;
    for (const std::string& path : arguments.positionals) {
      diagnostics.setSource({inputName(path), ""});
      declareInput(path);
      sources.push_back({inputName(path), files.emplace_back(path).bytes()});
    }
    diagnostics.setSource({});
    declareOutput(output);
    std::vector<uint32_t> words =
        toWords(link(sources, arguments.has("--create-library"), options, diagnostics));
    if (arguments.has("--big-endian")) binary::swapByteOrder(words);
    writeOutput(output, binary::asBytes(words));
  });
}

constexpr Flag kFlags[] = {kOutputFlag, kCreateLibraryFlag, kFreezeFlag, kBigEndianFlag};

}  // namespace

constexpr Command kLinkCommand{
    .name = "link",
    .summary = "Link MLIR, LLVM IR, OpenCL C, SPIR-V kernels and archives into one SPIR-V binary",
    .positional = "IN",
    .maxPositionals = kAnyNumber,
    .flags = kFlags,
    .compiles = true,
    .examples =
        "spirula link kernel.cl helpers.bc libdevice.a --target vulkan -o kernel.spv\n"
        "spirula link noise.cl random.cl -o library.spv",
    .run = runLink,
};

}  // namespace spirula::cli
