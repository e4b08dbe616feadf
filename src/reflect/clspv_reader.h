// Describes a module's interface from NonSemantic.ClspvReflection.
#pragma once

#include "reflect/description.h"
#include "reflect/type_table.h"

namespace spirula::reflect {

// If the module has such instructions, they replace what was guessed from its variables, and add
// what no variable shows. `globals` is all of its module-level instructions.
// Needs: the description has its entry points and its device needs.
void readClspvReflection(const Module& m, Ids globals, TypeTable& types, Description& description);

}  // namespace spirula::reflect
