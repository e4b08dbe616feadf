// Finds the buffers that nothing can write although they may overlap a written one, and makes them
// NonWritable. A GPU then reads them through its scalar or constant cache.
//
// If all invocations of a workgroup read a place and none of them ever synchronises, a write to
// that place by any invocation, through any argument, is a data race. So the memory is not written.
//
// Needs: a legal shader, whose entry points list their buffers.
#pragma once

#include "ir/module.h"
#include "passes/context.h"

namespace spirula::opt {

void uniformReads(Module& m, const PassContext& context);

}  // namespace spirula::opt
