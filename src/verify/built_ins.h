// What Vulkan demands of built-in variables, and of the members of built-in blocks.
#pragma once

#include "verify/execution_models.h"

namespace spirula::verifier {

// Whether it is a struct of built-ins.
bool hasBuiltInMembers(const Module& m, Id type);

// Calls `visit(BuiltIn, uint32_t member)` for the variable's own, with `kWholeTarget`, or for those
// of its block, which may be in an array.
void forEachBuiltIn(const Module& m, Id variable, FunctionRef<void(BuiltIn, uint32_t)> visit);

// On a variable or a constant, or on a member of a struct.
void checkBuiltIn(Context& c, Id target, BuiltIn builtIn);
void checkBuiltInMember(const Context& c, Id type, uint32_t member, BuiltIn builtIn);
// For Vulkan: that this stage has the built-ins of a variable that it uses.
void checkBuiltInUse(Context& c, const Stage& stage, Id variable);

}  // namespace spirula::verifier
