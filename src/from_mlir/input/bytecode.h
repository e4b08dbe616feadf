// MLIR's reader of bytecode trusts its input: a damaged file can crash it, hang it, or leave it
// with types that no parser would make. So it runs in a process of its own, and only text comes
// back.
#pragma once

#include <string>
#include <string_view>

#include "support/diagnostics.h"

namespace spirula::from_mlir {

bool isBytecode(std::string_view bytes);
// In generic form, with every location. It fails if the bytecode is damaged, and throws
// `NeedsUpstream` if it has dialects that only mlir-opt can read.
std::string printBytecode(const Source& source);

}  // namespace spirula::from_mlir
