// The messages of another process, as data again.
#pragma once

#include <string_view>
#include <vector>

#include "support/diagnostics.h"

namespace spirula::from_mlir {

// Takes each line like `file:line:column: error: message`, as MLIR's tools and spirula print them.
// Text without any such line is one error.
std::vector<Diagnostic> readMessages(std::string_view text);

}  // namespace spirula::from_mlir
