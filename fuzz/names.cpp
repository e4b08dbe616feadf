// Mangled names, and the signatures that `spirula mangle` reads.
#include "fuzz.h"
#include "opencl/mangling/mangling.h"

void spirula::fuzz::tryInput(const Source& source) {
  accepts(source, [&](Diagnostics&) { opencl::demangleText(source.bytes); });
  std::string symbol;
  const bool isSignature = accepts(
      source, [&](Diagnostics&) { symbol = opencl::mangle(opencl::parseSignature(source.bytes)); });
  if (isSignature)
    accepts({"mangled", symbol}, [&](Diagnostics&) { opencl::demangleText(symbol); });
}
