// The rules that the IR keeps at every stage:
//  - an instruction's words fit its grammar, and it stands in one place;
//  - a block is phis, then other instructions, then one terminator;
//  - blocks follow their dominators, nothing branches to the first, and each is reachable unless a
//    merge names it;
//  - a value's definition dominates its uses, and a phi has one pair for each predecessor;
//  - operands have the types that their instruction demands, where widths and lengths are free;
//  - a function agrees with its type, and so do its calls and returns.
// stage_rules.h has what holds only from some pass on.
#pragma once

#include "ir/module.h"

namespace spirula {

// Fails at the first instruction that breaks one.
void checkIrRules(const Module& m);

// The rule about types, for one instruction in `function`.
bool hasSoundTypes(const Module& m, const Function& function, const Inst& inst);

}  // namespace spirula
