// spirula type

#include "cli/command.h"
#include "driver/type_conversion.h"
#include "support/output_file.h"

namespace spirula::cli {
namespace {

int runType(const Arguments& arguments) {
  const CompileOptions options = compileOptions(arguments);
  return withText({"<type>", arguments.positionals[0]},
                  [&](const Source& source, Diagnostics& diagnostics) {
                    writeOutput("-", convertType(source, options, diagnostics));
                  });
}

constexpr Flag kFlags[] = {kTargetFlag, kExtFlag, kWithoutFlag, kIndexBitsFlag};

}  // namespace

constexpr Command kTypeCommand{
    .name = "type",
    .summary = "Show the SPIR-V type of an MLIR type, and its layout",
    .positional = "TYPE",
    .flags = kFlags,
    .examples =
        "spirula type 'memref<4xcomplex<f16>>' --target vulkan\n"
        "spirula type 'memref<?xi8>' --without StorageBuffer8BitAccess",
    .run = runType,
};

}  // namespace spirula::cli
