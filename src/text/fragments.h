// Pieces of spirv-dialect text that stand in other text: one type, or one op.
#pragma once

#include <string>
#include <string_view>

#include "ir/builder.h"
#include "support/function_ref.h"

namespace spirula::text {

// These `fail` with a location that is an offset into `text`, plus one.

// `text` is a whole type, in today's spelling or that of 2019.
Id parseType(Module& m, std::string_view text);

// Without aliases. A type that the dialect lacks comes out as its stand-in.
std::string printType(const Module& m, Id type);

struct ParsedOp {
  Id result;   // None if the op has no result.
  size_t end;  // The offset just past the op.
};

// The value for a name such as "%x" or "%x#1", to which the op's syntax gives this type.
using OperandResolver = FunctionRef<Id(std::string_view name, Id type)>;

// Emits one op that has no regions, successors or symbols. `text` starts at the op's name, may run
// on past the op, and is followed by a zero byte.
ParsedOp parseOp(Builder& builder, std::string_view text, OperandResolver operand);

}  // namespace spirula::text
