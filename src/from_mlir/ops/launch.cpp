#include "from_mlir/ops/launch.h"

namespace spirula::from_mlir {

Id launchValue(Lowering& l, BuiltIn builtIn, uint32_t axis) {
  if (builtIn == BuiltIn::WorkgroupSize && !l.workgroupSize.empty())
    return l.index(l.workgroupSize[axis]);
  return l.readBuiltIn(builtIn, l.module.types.indexType(), u32Constant(l.m, axis));
}

Rank linearRank(Lowering& l, BuiltIn position, BuiltIn extent) {
  Rank rank{l.index(0), l.index(1)};
  for (uint32_t axis = 3; axis-- > 0;) {
    const Id size = launchValue(l, extent, axis);
    if (constantBits(l.m, size) == 1U) continue;
    rank.own = l.multiply(rank.own, size);
    rank.own = l.add(rank.own, launchValue(l, position, axis));
    rank.count = l.multiply(rank.count, size);
  }
  return rank;
}

void synchronize(Lowering& l, MemorySemantics memory, Scope among) {
  const Id scope = u32Constant(l.m, static_cast<uint32_t>(among));
  const auto semantics = static_cast<uint32_t>(MemorySemantics::AcquireRelease | memory);
  l.emit(Op::ControlBarrier, {}, {scope, scope, u32Constant(l.m, semantics)});
}

}  // namespace spirula::from_mlir
