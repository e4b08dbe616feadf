// What `spirula mangle` and `spirula demangle` share.
#pragma once

#include <string>
#include <string_view>

#include "cli/command.h"

namespace spirula::cli {

// Prints a line for each positional argument, or else for each line of standard input that is not
// blank. `convert` may `fail` at a byte of the text that it gets. Nothing is printed if any fails.
int convertEach(const Arguments& arguments, FunctionRef<std::string(std::string_view)> convert);

}  // namespace spirula::cli
