#include "passes/structurize/structurize.h"

#include <utility>

#include "ir/views.h"
#include "passes/structurize/flatten_loops.h"
#include "passes/structurize/reducible.h"
#include "passes/structurize/repair.h"
#include "passes/structurize/rewire.h"
#include "passes/structurize/skeleton.h"

namespace spirula {
namespace {

struct HintView {
  view::Of<Op::LoopHint> inst;
  uint32_t controls = inst->word(0);
  Operands parameters = inst.rest(1);
};

// Keeps the controls that the target has.
void restrictHint(Module& m, Id hint, const Target& target) {
  const HintView given{m[hint]};
  std::vector<Operand> kept{0U};
  size_t next = 0;
  for (uint32_t rest = given.controls; rest != 0; rest &= rest - 1) {
    const uint32_t bit = rest & -rest;
    const spec::Enumerant* control = spec::findEnumerant(OperandKind::LoopControl, bit);
    if (!control) break;
    const auto parameters = given.parameters.subspan(next, control->parameters.size());
    next += parameters.size();
    if (!target.allows(control->availability)) continue;
    kept[0].word |= bit;
    kept.insert(kept.end(), parameters.begin(), parameters.end());
  }
  if (kept[0].word != given.controls) m.define(hint, Op::LoopHint, {}, kept);
}

bool restrictHints(Module& m, const Function& function, const Target& target) {
  bool hasHints = false;
  for (const Block& block : function.blocks) {
    if (!block.loopHint) continue;
    restrictHint(m, block.loopHint, target);
    hasHints = true;
  }
  return hasHints;
}

bool isStraightLine(const Module& m, const Function& function) {
  bool branches = function.blocks.size() > 1;
  if (function.blocks.size() == 1) {
    forEachTarget(m[function.blocks[0].terminator()], [&](Operand) { branches = true; });
  }
  return !branches;
}

// An exit from the header or the latch that is no other loop's merge block.
BlockIndex findMergeBlock(const Cfg& cfg, const LoopForest& loops, BlockIndex header,
                          const std::vector<uint8_t>& taken) {
  for (const BlockIndex source : {header, loops.latch[header]}) {
    if (loops.loopOf(source) != header) continue;
    for (const BlockIndex target : cfg.successors(source)) {
      const bool leaves = loops.enclosing[target] == loops.enclosing[header] && target > source;
      if (leaves && !taken[target]) return target;
    }
  }
  return kNoBlock;
}

void placeLoopHints(Module& m, Function& function) {
  const Cfg cfg(m, function);
  const LoopForest loops(cfg);
  std::vector<uint8_t> taken(cfg.size());
  for (BlockIndex index = 0; index < cfg.size(); ++index) {
    Block& block = function.blocks[index];
    const Id hint = std::exchange(block.loopHint, {});
    if (!hint || HintView{m[hint]}.controls == 0 || loops.backEdgeCount[index] != 1) continue;
    const BlockIndex merge = findMergeBlock(cfg, loops, index, taken);
    if (merge == kNoBlock || m.opOf(block.terminator()) == Op::Switch) continue;
    taken[merge] = 1;
    block.merge = makeLoopMerge(m, function.blocks[merge].label,
                                function.blocks[loops.latch[index]].label, hint, m[hint].loc);
  }
}

void structurize(Module& m, Function& function, DominanceRepair& repair) {
  Cfg cfg(m, function);
  if (cfg.reversePostorder().size() != cfg.size()) {
    sortBlocks(m, function);
    cfg = Cfg(m, function);
  }
  LoopForest loops(cfg);
  const bool isFlattened = flattenDeepLoops(m, function, loops);
  if (isFlattened) {
    cfg = Cfg(m, function);
    loops = LoopForest(cfg);
  }
  const Skeleton skeleton = buildSkeleton(cfg, scheduleBlocks(m, function, cfg, std::move(loops)));
  rewire(m, function, cfg, skeleton);
  if (isFlattened || skeleton.hasSharedNodes) repair.run(function);
}

}  // namespace

void structurize(Module& m, const PassContext& context) {
  const Target& target = context.target;
  DominanceRepair repair(m);
  IrreducibleLoops irreducible(m);
  for (Function& function : m.functions) {
    if (isStraightLine(m, function)) continue;
    const bool hasHints = m.mayHave(Op::LoopHint) && restrictHints(m, function, target);
    if (target.isShader || irreducible.areIn(function)) {
      structurize(m, function, repair);
    } else if (hasHints) {
      placeLoopHints(m, function);
    }
  }
}

}  // namespace spirula
