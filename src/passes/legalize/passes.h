// The passes that take pre-legal IR (docs/architecture.md) to what a target allows, in the order
// in which they run. Each refuses, with `fail`, what the target cannot express.
#pragma once

#include "ir/module.h"
#include "target/target.h"

namespace spirula::legalize {

// Guarantees: barriers and the group and subgroup operations are ones that the target has, with
// scopes and semantics that it accepts. What it emits is pre-legal.
void groups(Module& m, const Target& target);

// Guarantees: for a shader, nothing of OpenCL.std is left, nor any other arithmetic, conversion or
// decoration that only kernels have. What it emits is pre-legal.
void math(Module& m, const Target& target);

// Guarantees: every vector has a length that the target allows, though its lanes may have any
// width. No vector holds pointers, and no bool is bitcast.
void vectors(Module& m, const Target& target);

// Guarantees: entry points follow docs/kernel-interface.md and are never called, no ReadBuiltIn is
// left, and the addressing and memory models are the target's once `memory` has run.
void kernelInterface(Module& m, const Target& target, bool pushConstants);

// Needs: for a shader, no call with a pointer argument or result.
// Guarantees: no untyped pointer and no internal memory instruction is left, and each atomic is one
// that the target has. Memory holds only types that the target can store there. Values may still
// have any width: a type that the target can store but not compute with is loaded and stored as
// itself, and one that it cannot store is put together from words.
void memory(Module& m, const Target& target);

// Guarantees: every scalar has a type that the target can compute with, but for values on their
// way between a load or store and a conversion. Each OpSelect is one that SPIR-V 1.0 allows.
void widths(Module& m, const Target& target);

}  // namespace spirula::legalize
