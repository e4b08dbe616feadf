// Reading and changing the phis of a block, for passes that change its predecessors.
#pragma once

#include <algorithm>

#include "ir/module.h"
#include "ir/views.h"

namespace spirula::opt {

inline Ids phisOf(const Module& m, const Block& block) {
  const auto end = std::ranges::find_if(block.insts, [&](Id id) { return m.opOf(id) != Op::Phi; });
  return std::span(block.insts.begin(), end);
}

// None if the block is no predecessor.
inline Id incomingValue(const view::Phi& phi, Id predecessor) {
  for (uint32_t index = 0; index < phi.count; ++index) {
    if (phi.predecessor(index) == predecessor) return phi.value(index);
  }
  return {};
}

// Drops the phi's operands from the blocks `dropped`, and adds the pairs `added`.
inline void editIncoming(Module& m, Id id, Ids dropped, Operands added) {
  const view::Phi phi{m[id]};
  std::vector<Operand> operands;
  for (uint32_t index = 0; index < phi.count; ++index) {
    if (std::ranges::find(dropped, phi.predecessor(index)) != dropped.end()) continue;
    operands.insert(operands.end(), {phi.value(index), phi.predecessor(index)});
  }
  operands.insert(operands.end(), added.begin(), added.end());
  m.define(id, Op::Phi, m.typeOf(id), operands);
}

}  // namespace spirula::opt
