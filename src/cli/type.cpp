// spirula type

#include "cli/command.h"
#include "driver/type_conversion.h"
#include "support/files.h"

namespace spirula::cli {
namespace {

int runType(const Arguments& arguments) {
  const CompileOptions options = compileOptions(arguments);
  return withText({"<type>", arguments.positionals[0]},
                  [&](const Source& source, Diagnostics& diagnostics) {
                    writeOutput("-", convertType(source, options, diagnostics));
                  });
}

constexpr Option kOptions[] = {kTargetOption, kExtOption, kWithoutOption};

}  // namespace

constexpr Command kTypeCommand{"type",
                               "Show the SPIR-V type of an MLIR type, and its layout",
                               "TYPE",
                               1,
                               1,
                               kOptions,
                               "spirula type 'memref<4xcomplex<f16>>' --target vulkan\n"
                               "spirula type 'memref<?xi8>' --without StorageBuffer8BitAccess\n",
                               runType};

}  // namespace spirula::cli
