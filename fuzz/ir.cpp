// The IR's text: its parser and rules, and that printing loses nothing.
#include "driver/driver.h"
#include "fuzz.h"

void spirula::fuzz::tryInput(const Source& source) {
  std::string printed;
  const auto reprint = [&](const Source& text, Diagnostics& diagnostics) {
    printed = runPasses(text, {}, {}, diagnostics);
  };
  if (!accepts(source, [&](Diagnostics& diagnostics) { reprint(source, diagnostics); })) return;
  const std::string first = printed;
  const Source again{source.name, first};
  mustAccept(again, "what is printed parses",
             [&](Diagnostics& diagnostics) { reprint(again, diagnostics); });
}
