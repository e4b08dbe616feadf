// spirula fmt

#include "binary/binary.h"
#include "cli/command.h"
#include "driver/input.h"
#include "support/output_file.h"
#include "text/text.h"

namespace spirula::cli {
namespace {

int runFmt(const Arguments& arguments) {
  const std::string output = arguments.value("--output", "-");
  return withInput(arguments.positionals[0], [&](const Source& source, Diagnostics& diagnostics) {
    if (binary::hasMagic(source.bytes)) {
      fail({}, "this is a SPIR-V binary; `spirula lift` turns it into text");
    }
    requireText(source.bytes);
    writeOutput(output, text::format(source, diagnostics));
  });
}

constexpr Flag kFlags[] = {kOutputFlag};

}  // namespace

constexpr Command kFmtCommand{
    .name = "fmt",
    .summary = "Bring spirv-dialect text of any age up to today's spelling",
    .positional = "IN",
    .flags = kFlags,
    .examples =
        "spirula fmt old.mlir                # to standard output\n"
        "spirula fmt old.mlir -o old.mlir    # in place",
    .run = runFmt,
};

}  // namespace spirula::cli
