// Gives each of a kernel's arguments its value, in the place where the API wants it.
#pragma once

#include "run/plan.h"

namespace spirula::run {

// Adds to the dispatch, and to the plan's memories and results. It takes the bytes out of the
// request's arrays, and reports each argument that is wrong.
void bindArguments(const reflect::Description& description, const reflect::EntryPoint& entry,
                   Request& request, Dispatch& dispatch, Plan& plan, Diagnostics& diagnostics);

}  // namespace spirula::run
