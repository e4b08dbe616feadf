// Lets a work-item end while the rest of its workgroup goes on to barriers, which SPIR-V demands
// that all reach together. The kernel becomes a loop around a single barrier. In each round a
// work-item runs from where it stopped to its next barrier; one that has ended only waits, until a
// round comes in which none ran.
#pragma once

#include "ir/module.h"

namespace spirula::legalize {

// A barrier or a collective operation that the whole workgroup must reach.
bool involvesWorkgroup(const Module& m, const Inst& inst);

// Needs: pre-legal IR, and no call in the kernel leads to such an instruction.
// False, with nothing changed, if it has any but barriers with constant operands.
bool mergeBarriers(Module& m, Function& kernel);

}  // namespace spirula::legalize
