// What a kernel's images hold. OpenCL's image types leave that to each access.
#pragma once

#include "ir/id_map.h"
#include "ir/module.h"
#include "reflect/description.h"

namespace spirula::reflect {

// For each value that leads to an access, parameters among them.
IdHashMap<TexelUse> findTexelUses(const Module& m);

}  // namespace spirula::reflect
