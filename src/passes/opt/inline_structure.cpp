#include "passes/opt/inline_structure.h"

#include <ranges>

#include "analysis/dominators.h"
#include "ir/views.h"

namespace spirula::opt {

Exits exitsOf(const Module& m, const Function& function) {
  const Cfg cfg(m, function, Cfg::Edges::Structural);
  if (cfg.reversePostorder().size() != cfg.size()) return Exits::Other;
  const Dominators dominators(cfg);
  struct Nesting {
    bool isInConstruct = false, isInBreakable = false;
  };
  std::vector<Nesting> nestings(cfg.size());
  uint32_t returnCount = 0;
  bool isPlain = true;
  for (const BlockIndex index : dominators.preorder()) {
    const Block& block = function.blocks[index];
    Nesting& nesting = nestings[index];
    if (const BlockIndex parent = dominators.parent(index); parent != kNoBlock) {
      const Block& above = function.blocks[parent];
      nesting = nestings[parent];
      if (above.merge && view::Merge{m[above.merge]}.merge != block.label) {
        nesting.isInConstruct = true;
        nesting.isInBreakable |=
            m.opOf(above.merge) == Op::LoopMerge || m.opOf(above.terminator()) == Op::Switch;
      }
    }
    if (!cfg.successors(index).empty()) continue;
    const Op end = m.opOf(block.terminator());
    const bool returns = end == Op::Return || end == Op::ReturnValue;
    if (returns && nesting.isInBreakable) return Exits::Other;
    returnCount += returns ? 1 : 0;
    isPlain &= returns && !nesting.isInConstruct;
  }
  if (returnCount == 0) return Exits::Other;
  return isPlain && returnCount == 1 ? Exits::One : Exits::Breaks;
}

IdSet findCalledInContinues(const Module& m, const CallGraph& graph) {
  IdSet called;
  for (const CallGraph::Node* node : std::views::reverse(graph.postorder())) {
    if (node->calls.empty()) continue;
    const Function& function = *node->function;
    const Cfg cfg(m, function, Cfg::Edges::Structural);
    const Dominators dominators(cfg);
    std::vector<uint8_t> continues(cfg.size());
    continues[0] = called.contains(function.id) ? 1 : 0;
    for (const BlockIndex index : dominators.preorder()) {
      const Block& block = function.blocks[index];
      if (index != 0) continues[index] |= continues[dominators.parent(index)];
      const Id target = block.merge ? view::Merge{m[block.merge]}.continueTarget : Id{};
      if (target && target != block.label) continues[cfg.indexOf(target)] = 1;
      if (!continues[index] && target != block.label) continue;
      for (const Id id : block.insts) {
        if (m.opOf(id) == Op::FunctionCall) called.insert(view::Call{m[id]}.callee);
      }
    }
  }
  return called;
}

}  // namespace spirula::opt
