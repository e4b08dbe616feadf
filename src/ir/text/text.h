// The IR as text, at any stage. It is for maintainers, and may change with any release.
//
//   module Physical64 OpenCL
//   global @table: ptr<UniformConstant> = UntypedVariableKHR UniformConstant, [2 x i32]
//   EntryPoint Kernel, @scale, "scale"
//
//   func @scale(%p: ptr<CrossWorkgroup> !Restrict) -> void {
//   ^entry:
//     %x: f32 = Load %p, Aligned, 4
//     %y: f32 = FMul %x, f32 0.5 !FPFastMathMode(NotNaN|NSZ)
//     Store %p, %y
//     Return
//   }
//
// A line holds one instruction, with the operands that ir/module.h gives it. `%` is local to a
// function, `^` is a block, and `@` belongs to the module. A function or a variable with a word
// after `@` has that word as its OpName.
//
// Uniqued types, constants, strings and imports stand where they are used, if that is short:
//   void bool i32 si32 f16 bf16 <4 x f32> [8 x i32] {i32, f32} ptr<Function> ptr<Function, i32>
//   true, i32 -1, f32 0.5, f32 0x7fc00000, i32 undef, <2 x i32> null, <2 x i32> (i32 1, i32 2)
//   string "text", OpenCL.std
// Any other is declared on a line of its own, after `distinct` if it is not uniqued. What the
// module lists comes after `global`, `global uniqued` or `trailer`.
//
// An annotation follows its target, as `!Alignment(4)` for an OpDecorate, and else by its opcode,
// as `!Name("x")`. A source line is `at string "f.cl":3:7`. Merges and loop hints stand before
// their block's terminator.
#pragma once

#include <string>

#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula::ir_text {

// What a text called its values, blocks and declarations, without the sigil.
using Names = IdHashMap<std::string>;

// The text holds all that a pass can see but `Inst::loc`, the ids themselves and what nothing uses.
std::string print(const Module& m, const Names& names = Names());

// Reads `source` from `start` on. Only the syntax is checked; verify/ir_rules.h has the rest.
Module parse(std::string_view source, size_t start, Names& names);

}  // namespace spirula::ir_text
