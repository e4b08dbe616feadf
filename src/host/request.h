// Reads what `spirula run` and Python ask of a kernel. The first positional is the source, and the
// others are the kernel's arguments. A bad option is a `UsageError`.
#pragma once

#include "driver/flags.h"
#include "run/plan.h"
#include "support/function_ref.h"

namespace spirula::host {

using Assignments = std::vector<std::pair<std::string, std::string>>;
// Gives the array that a word names, or refuses with `fail`.
using ArrayReader = FunctionRef<run::Array(const std::string& name)>;

// The two sides of each value of an option. `form` shows what it takes, as in "ID=VALUE".
Assignments assignments(const Arguments& arguments, std::string_view option, std::string_view form);

// All but the values.
run::Request readOptions(const Arguments& arguments);
// The arguments, the pointees and the variables. Reports each that is wrong.
void readValues(const Arguments& arguments, ArrayReader readArray, run::Request& request,
                Diagnostics& diagnostics);

// The word that gave a result its array; empty if there is none.
std::string originOf(const run::Result& result, const Arguments& arguments);

}  // namespace spirula::host
