// What a shader's host passes for each kind of parameter.
#pragma once

#include "passes/legalize/memory/pieces.h"
#include "target/target.h"

namespace spirula::legalize {

Id pointeeHintOf(const Module& m, Id param);
// An image of OpenCL is none, as it leaves open whether it is sampled.
bool isShaderHandle(const Module& m, Id type);
// As against a pointer that stands for a struct by value.
bool pointsToMemory(const Module& m, Id param);
bool isDeviceAddress(const Module& m, Id kernel, Id param);
// A pointer counts as one in a kernel with device addresses.
bool holdsOnlyNumbers(const Module& m, Id kernel, Id type);

// Of a parameter that is passed by value. Refuses one that no host could pass.
Id valueTypeOf(const Module& m, const Target& target, Id kernel, Id param, uint32_t position);
// What takes the place of such a parameter: the value, or a private copy if it is a pointer.
Id valueOfBytes(Builder& b, Layout& layout, Id param, Id type, std::span<const Piece> bytes);

}  // namespace spirula::legalize
