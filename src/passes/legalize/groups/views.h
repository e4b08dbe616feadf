// Names for the operands of group instructions, in the manner of ir/views.h.
#pragma once

#include "ir/views.h"

namespace spirula::view {

// Any group or subgroup instruction.
struct Group {
  Of<> inst;
  Id scope = inst.id(0);
};
// A vote, a broadcast or a shuffle.
struct GroupValue {
  Of<> inst;
  Id scope = inst.id(0), value = inst.id(1);
};
// One that takes the value of another invocation. `lane` is its id, or a mask or a distance.
struct GroupMove {
  Of<> inst;
  Id scope = inst.id(0), value = inst.id(1), lane = inst.id(2), clusterSize = inst.optionalId(3);
};
// A reduction or a scan.
struct GroupArithmetic {
  static constexpr size_t kValue = 2;
  Of<> inst;
  Id scope = inst.id(0);
  GroupOperation operation = inst->as<GroupOperation>(1);
  Id value = inst.id(kValue), clusterSize = inst.optionalId(3);
};
struct GroupAsyncCopy {
  Of<Op::GroupAsyncCopy> inst;
  Id scope = inst.id(0), target = inst.id(1), source = inst.id(2);
  Id count = inst.id(3), stride = inst.id(4);
};

}  // namespace spirula::view
