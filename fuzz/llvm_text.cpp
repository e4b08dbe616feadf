// The scan of LLVM's text that goes before LLVM's own parser.
#include "from_llvm/text/text_outline.h"
#include "fuzz.h"

void spirula::fuzz::tryInput(const Source& source) {
  accepts(source, [&](Diagnostics&) { from_llvm::outlineText(source.bytes); });
}
