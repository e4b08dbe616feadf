// What every pass must keep true, of pre-legal IR too. Debug builds check it after each pass.
#pragma once

#include <string_view>

#include "ir/module.h"

namespace spirula {

// Blocks are well formed, phis match their predecessors, each value dominates its uses, and
// arithmetic, phis, calls and returns agree in their types. Fails, blaming `pass`, if not.
void checkInvariants(const Module& m, std::string_view pass);

}  // namespace spirula
