// Questions about all the parts of a type.
#pragma once

#include "ir/module.h"

namespace spirula {

// What a shader can neither keep in memory nor pass to a function.
bool holdsPointerOrImage(const Module& m, Id type);

}  // namespace spirula
