// The arguments of `spirula run`, and the signatures in a `gpu.binary`.
#include <algorithm>
#include <cctype>

#include "fuzz.h"
#include "reflect/mlir_signature.h"
#include "run/image.h"

void spirula::fuzz::tryInput(const Source& source) {
  const std::string_view text = source.bytes;
  for (const char* name : {"bool", "i8", "u16", "i64", "u64", "f16", "bf16", "f64", "c64"}) {
    accepts(source, [&](Diagnostics&) {
      formatElements(run::parseNumbers(text, *run::findElementType(name)));
    });
  }
  // More digits may ask for gigabytes, and rightly get them.
  if (std::ranges::count_if(text, [](unsigned char c) { return std::isdigit(c) != 0; }) <= 7)
    accepts(source, [&](Diagnostics&) { formatElements(run::parseZeros(text)); });
  accepts(source, [&](Diagnostics&) { run::parseSampler(text); });
  if (const auto signature = reflect::parseMlirSignature(text))
    mustHold(reflect::parseMlirSignature(toText(*signature)).has_value(), "a signature comes back");
}
