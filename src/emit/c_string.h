// Text in constant memory, as `printf` takes it.
#pragma once

#include <string_view>

#include "ir/module.h"

namespace spirula {

// A new pre-legal variable in `UniformConstant` storage that holds the bytes and a closing zero.
Id addCString(Module& m, std::string_view text, Loc loc);

}  // namespace spirula
