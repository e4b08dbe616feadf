// The way back: instructions become calls of builtin functions.
#pragma once

#include <string>
#include <string_view>

#include "ir/module.h"
#include "support/function_ref.h"

namespace spirula::opencl {

// Where a version of OpenCL C has no function for an instruction, the next spelling serves.
enum class BuiltinNames : uint8_t { OpenCl12, OpenCl20, Spirv };

// Needs: a verified kernel module.
// Guarantees: each instruction in a block that `stays` turns down, and each read of a built-in
// variable, is a call of an imported function with a mangled name. Built-in variables and constant
// handles have no more uses. A `Const` import depends only on its arguments, and any other may be
// convergent. The result is for translating, and is not valid SPIR-V: it ignores pointee types.
void raiseBuiltins(Module& m, BuiltinNames names, FunctionRef<bool(const Inst&)> stays);

// Needs: a verified kernel module.
// Guarantees: no instruction uses a constant that can be specialized: it is a call. One that sizes
// a type or initializes a variable is refused.
void raiseSpecConstants(Module& m);

// Whether a conversion between numbers neither saturates nor names a rounding mode.
bool isPlainConversion(const Module& m, const Inst& conversion);

// Whether calls of this import pass more arguments than it declares.
bool isVariadic(std::string_view symbol);

// How OpenCL C spells a type, such as "float4*" or "image2d_t". Integers count as signed.
std::string sourceTypeName(const Module& m, Id type, bool isUnsigned = false);

}  // namespace spirula::opencl
