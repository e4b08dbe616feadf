#include "passes/opt/copy_blocks.h"

#include <algorithm>
#include <utility>

namespace spirula::opt {

std::vector<Block> copyBlocks(Module& m, std::vector<Block> blocks, IdHashMap<Id>& copies) {
  const auto copy = [&](Id& id) {
    const Id original = std::exchange(id, m.clone(id));
    copies[original] = id;
  };
  for (Block& block : blocks) {
    copy(block.label);
    if (block.loopHint) copy(block.loopHint);
    std::ranges::for_each(block.insts, copy);
  }
  for (const Block& block : blocks) {
    for (const Id id : block.insts) {
      m.forEachIdOperand(m[id], [&](Operand& operand) {
        if (const Id renamed = copies.get(operand.id())) operand = renamed;
      });
    }
  }
  return blocks;
}

}  // namespace spirula::opt
