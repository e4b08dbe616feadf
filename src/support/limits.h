// Bounds on what an input may ask of us. docs/limits.md states them for users.
#pragma once

#include <cstddef>
#include <cstdint>

namespace spirula::limits {

inline constexpr size_t kInputBytes = size_t{1} << 30;
// The universal limits of the SPIR-V specification.
inline constexpr uint32_t kIdBound = 0x3fffff;
inline constexpr uint32_t kGlobalVariables = 65535, kLocalVariables = 524287;
inline constexpr uint32_t kModesOfEntryPoint = 255, kExtendedArguments = 255;
// Instructions in the IR, which also bounds what inlining and unrolling may make.
inline constexpr uint32_t kInstructions = 1U << 24;
// Types inside types and constants inside constants. `Module` refuses deeper ones, so code may
// recurse over a type or a constant, as long as it does not follow pointers.
inline constexpr uint32_t kTypeDepth = 255;
// Brackets and regions inside one another, in any text.
inline constexpr uint32_t kNestingDepth = 1023;
// With its opcode, type and result, that fills an instruction.
inline constexpr uint32_t kConstantParts = 65532;

}  // namespace spirula::limits
