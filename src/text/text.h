// MLIR's spirv dialect as text, in both directions. docs/text-format.md specifies it.
#pragma once

#include <string>
#include <vector>

#include "ir/named_module.h"

namespace spirula::text {

// One module for each `spirv.module` of the text, in today's spelling or that of 2019.
std::vector<NamedModule> parse(const Source& source, Diagnostics& diagnostics);

struct PrintOptions {
  bool plain = false;  // Only upstream's syntax and no debug instructions, or else a failure.
};

std::string print(const Module& m, const PrintOptions& options = {});

// The same text in today's spelling.
std::string format(const Source& source, Diagnostics& diagnostics);

}  // namespace spirula::text
