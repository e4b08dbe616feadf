// A function's control flow as a picture.
#pragma once

#include <string>
#include <string_view>

#include "ir/module.h"

namespace spirula {

// The named function, or else the first entry point or definition, in Graphviz's DOT language.
// Selection and loop constructs are boxes around their blocks.
std::string drawFlowGraph(const Module& m, std::string_view functionName);

}  // namespace spirula
