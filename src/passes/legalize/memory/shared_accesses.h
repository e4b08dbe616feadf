// An access through a pointer that may point into many objects is a long switch, so the accesses
// that are alike share one, in a function.
#pragma once

#include "passes/legalize/memory/pointer_trace.h"

namespace spirula::legalize {

// Makes such loads and stores calls. Says whether it found any, which outdates the trace.
bool shareAccesses(Module& m, const PointerTrace& trace);

}  // namespace spirula::legalize
