// LLVM bitcode: the reader, and the whole pipeline for both APIs.
#include "driver/driver.h"
#include "fuzz.h"

void spirula::fuzz::tryInput(const Source& source) {
  if (!source.bytes.starts_with("BC\xc0\xde")) return;
  for (const char* name : {"opencl", "vulkan"}) {
    std::string problem;
    const CompileOptions options{.target = parseTarget(name, problem)};
    const bool isTaken = accepts(source, [&](Diagnostics& diagnostics) {
      toWords(compileOne(source, options, diagnostics));
    });
    if (!isTaken) return;
  }
}
