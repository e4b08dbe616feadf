// What the fuzz targets share. A refusal is a good answer; only a crash, a hang, a sanitizer's
// report or a broken promise is a finding.
#pragma once

#include <cstdint>
#include <string>

#include "support/diagnostics.h"
#include "support/function_ref.h"

namespace spirula::fuzz {

// Each target defines this. The bytes are followed by a zero, as those of a file are.
void tryInput(const Source& source);

// Says whether the action took the input. Its messages are rendered, and thrown away.
bool accepts(const Source& source, FunctionRef<void(Diagnostics&)> action);
// Aborts, with the messages, unless the action takes the input.
void mustAccept(const Source& source, const char* promise, FunctionRef<void(Diagnostics&)> action);
void mustHold(bool holds, const char* promise);

}  // namespace spirula::fuzz
