// Cuts a module down to some of its entry points.
#pragma once

#include <span>
#include <string>

#include "ir/module.h"

namespace spirula {

// Drops the other entry points, the functions and workgroup variables that only those reach, and
// the non-semantic instructions about them. It changes nothing if anything else refers to those.
// Needs: a valid shader, without linkage.
void keepEntryPoints(Module& m, std::span<const std::string> names);

}  // namespace spirula
