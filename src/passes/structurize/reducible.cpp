#include "passes/structurize/reducible.h"

#include <algorithm>

#include "analysis/dominators.h"

namespace spirula {

// A quick test that needs no graph. If no branch goes from before a backward branch's target to a
// block between its two ends, that target dominates its source.
bool IrreducibleLoops::jumpsIntoBackwardRange(const Function& function) {
  const auto count = static_cast<uint32_t>(function.blocks.size());
  IdHashMap<uint32_t> positions(count);
  const auto forEachSuccessor = [&](uint32_t block, auto visit) {
    forEachTarget(m_[function.blocks[block].terminator()],
                  [&](Operand label) { visit(positions.get(label.id())); });
  };
  for (uint32_t block = 0; block < count; ++block) positions[function.blocks[block].label] = block;
  firstSources_.assign(count, count);
  for (uint32_t block = count; block-- > 0;) {
    forEachSuccessor(block, [&](uint32_t target) { firstSources_[target] = block; });
  }
  headers_.clear();  // A heap of the targets whose ranges hold the block at hand.
  for (uint32_t block = count; block-- > 0;) {
    for (; !headers_.empty() && headers_.front() == block; headers_.pop_back())
      std::ranges::pop_heap(headers_);
    forEachSuccessor(block, [&](uint32_t target) {
      if (target >= block) return;
      headers_.push_back(target);
      std::ranges::push_heap(headers_);
    });
    if (!headers_.empty() && firstSources_[block] < headers_.front()) return true;
  }
  return false;
}

bool IrreducibleLoops::areIn(const Function& function) {
  if (function.blocks.size() < 3 || !jumpsIntoBackwardRange(function)) return false;
  const Cfg cfg(m_, function);
  const Dominators dominators(cfg);
  return std::ranges::any_of(cfg.reversePostorder(), [&](BlockIndex block) {
    return std::ranges::any_of(cfg.successors(block), [&](BlockIndex target) {
      return cfg.orderOf(target) < cfg.orderOf(block) && !dominators.dominates(target, block);
    });
  });
}

}  // namespace spirula
