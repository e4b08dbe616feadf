// Follows the counters of a loop from their constant first values, to tell how often it runs.
#pragma once

#include <optional>

#include "analysis/cfg.h"

namespace spirula::opt {

// A loop with one way in and one back edge, and a test in it that each iteration passes.
struct CountedLoop {
  const Block& header;
  Id entry, latch;  // Labels.
  Id condition;
  bool staysIf;
};

// How often the test lets the loop go on before it ends it, counting no further than `limit`. None
// if that depends on more than constants.
std::optional<uint32_t> countIterations(const Module& m, const CountedLoop& loop, uint32_t limit);

}  // namespace spirula::opt
