// The spirv dialect: the parser and the formatter, and the verifier on what they make.
#include "text/text.h"

#include "driver/driver.h"
#include "fuzz.h"

void spirula::fuzz::tryInput(const Source& source) {
  accepts(source, [&](Diagnostics& diagnostics) {
    std::vector<NamedModule> modules = text::parse(source, diagnostics);
    diagnostics.abandonOnError();
    for (NamedModule& named : modules) {
      const VerifiedModule verified = finishModule(std::move(named.module), {}, diagnostics);
      toWords(verified);
      text::print(verified.module);
    }
  });
  accepts(source, [&](Diagnostics& diagnostics) { text::format(source, diagnostics); });
}
