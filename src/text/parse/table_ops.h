// The ops that are one instruction or one constant, and need no function around them.
#pragma once

#include "text/parse/context.h"

namespace spirula::text {

// For a row with a form, in either syntax. The instruction is in no list yet; an OpUndef is
// uniqued.
Id parseTableOp(Context& c, const OpHead& head);

// `spirv.Constant` or `spirv.EXT.ConstantCompositeReplicate`.
Id parseConstantOp(Context& c, const OpHead& head);

}  // namespace spirula::text
