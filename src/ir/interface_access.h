// What a kernel may do with its arguments.
#pragma once

#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula {

bool hasParameterAttribute(const Module& m, Id parameter, FunctionParameterAttribute attribute);

// Those of a shader's module-level variables whose address serves for anything but reading.
IdSet findWrittenVariables(const Module& m);

}  // namespace spirula
