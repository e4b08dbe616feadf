// Between signatures and the Itanium C++ names that clang gives them for SPIR targets.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "opencl/mangling/type.h"

namespace spirula::opencl {

// Types inside one another, in a signature or a name.
inline constexpr uint32_t kMaxTypeDepth = 64;

// The signature is not a template's.
std::string mangle(const Signature& signature);

// On failure, `stoppedAt` gets the offset of what could not be read.
std::optional<Signature> demangle(std::string_view symbol, size_t* stoppedAt = nullptr);

// The function's name, if the symbol starts like that of a function outside any namespace;
// otherwise empty. It does not read the parameters.
std::string_view mangledFunctionName(std::string_view symbol);

// These read OpenCL C, such as "f(float4, __global float4*)", and `fail` at a byte of the text.
// `addressBits` is the width of `size_t`.
Signature parseSignature(std::string_view text, uint32_t addressBits = 64);
Type parseType(std::string_view text, uint32_t addressBits = 64);

// From text to text. These too `fail` at a byte of their argument.
std::string mangleText(std::string_view signature, SpirVersion version, uint32_t addressBits);
std::string demangleText(std::string_view symbol);

}  // namespace spirula::opencl
