// Describes a verified module.
#pragma once

#include "ir/module.h"
#include "reflect/description.h"
#include "target/layout.h"

namespace spirula::reflect {

Description describe(const Module& m);

// A type's size and alignment, and a drawing of each struct in it. Ends with a newline.
std::string drawLayout(const Module& m, Id type, LayoutRules rules);

}  // namespace spirula::reflect
