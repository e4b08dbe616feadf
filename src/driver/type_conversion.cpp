#include "driver/type_conversion.h"

#include "from_mlir/from_mlir.h"
#include "reflect/reflect.h"
#include "text/fragments.h"

namespace spirula {

#ifdef SPIRULA_WITH_LLVM
std::string convertType(const Source& text, const CompileOptions& options,
                        Diagnostics& diagnostics) {
  std::string problem;
  const Target target = chooseTarget(*parseTarget("vulkan", problem), false, options);
  const ConvertedType converted = convertMlirType(text, target, diagnostics);
  std::string report = text::printType(converted.module, converted.type) + "\n";
  if (converted.data)
    report += reflect::drawLayout(converted.module, converted.data, converted.rules);
  for (const std::string& note : converted.notes) report += "note: " + note + "\n";
  return report;
}

std::string listOps() { return describeMlirOps(); }
#else
std::string listOps() { fail({}, "this build of spirula has no MLIR"); }

std::string convertType(const Source&, const CompileOptions&, Diagnostics&) { return listOps(); }
#endif

}  // namespace spirula
