// SPIR-V: the reader and the verifier, and all that relies on what they accept.
#include "binary/binary.h"

#include "driver/lift_to_llvm.h"
#include "fuzz.h"
#include "reflect/reflect.h"
#include "text/text.h"

void spirula::fuzz::tryInput(const Source& source) {
  if (!binary::hasMagic(source.bytes)) return;
  std::string written, printed;
  const bool isValid = accepts(source, [&](Diagnostics& diagnostics) {
    VerifiedModule verified = compileOne(source, {}, diagnostics);
    written = binary::asBytes(toWords(verified));
    const reflect::Description description = reflect::describe(verified.module);
    toText(description);
    toJson(description);
    printed = text::print(verified.module);
    if (description.isKernel) accepts(source, [&](Diagnostics&) { liftToLlvm(verified, {}); });
  });
  if (!isValid) return;
  const Source again{"written", written};
  mustAccept(again, "what is written is valid",
             [&](Diagnostics& diagnostics) { compile(again, {}, diagnostics, Repairs::Refused); });
  const Source lifted{"lifted", printed};
  mustAccept(lifted, "lifted text compiles",
             [&](Diagnostics& diagnostics) { compile(lifted, {}, diagnostics); });
  accepts(source,
          [&](Diagnostics& diagnostics) { compile(source, {.optimize = true}, diagnostics); });
}
