#include "text/print/regions.h"

#include <algorithm>
#include <optional>

#include "ir/declaration_views.h"

namespace spirula::text {
namespace {

// Deeper constructs stay flat, which keeps the text within any parser's limit on nesting.
constexpr uint32_t kDeepestRegion = 200;

// Upstream spells only one flag, and none that has a parameter.
bool hasPlainControl(const Inst& merge) {
  const uint32_t control = view::MergeControl{merge}.mask;
  return control <= 2 ||
         (merge.op == Op::LoopMerge && LoopControl{control} == LoopControl::DependencyInfinite);
}

}  // namespace

Regions::Regions(const Module& m, const Function& function, const Locals& locals)
    : m_(m), function_(function), locals_(locals), constructs_(1), facts_(function.blocks.size()) {
  const std::vector<Block>& blocks = function.blocks;
  const auto headers =
      std::ranges::count_if(blocks, [](const Block& block) { return block.merge != Id{}; });
  if (headers != 0) {
    constructs_.reserve(static_cast<size_t>(headers) + 1);
    const Dominators dominators(BlockGraph(m, function, BlockGraph::Edges::Structural,
                                           [&](Id label) { return locals.blockOf(label); }));
    findConstructs(dominators);
    // Mostly each block has an earlier one that leads to it.
    bool areAllReached = facts_[0].isReached = true;
    for (BlockIndex from = 0; from < blocks.size(); ++from) {
      areAllReached &= facts_[from].isReached;
      forEachTarget(m[blocks[from].terminator()], [&](Operand label) {
        checkEdge(from, locals.blockOf(label.id()), dominators);
      });
    }
    const std::vector<Escape> escapes = findEscapes(dominators);
    if (!areAllReached) findReached();
    checkUnreachable(escapes, dominators);
    // Whether a loop fits depends on the constructs inside it.
    for (auto index = static_cast<uint32_t>(constructs_.size()); --index != 0;) {
      Construct& construct = constructs_[index];
      if (!construct.isLoop()) continue;
      construct.fits = construct.fits && loopFits(index);
      if (construct.fits) facts_[construct.entry].enters = index;
    }
    addYields(escapes, dominators);
  }
  listBlocks();
}

void Regions::findConstructs(const Dominators& dominators) {
  for (const BlockIndex block : dominators.preorder()) {
    BlockFacts& facts = facts_[block];
    if (const BlockIndex above = dominators.parent(block); above != kNoBlock) {
      const uint32_t headed = facts_[above].heads;
      facts.owner = headed != 0 ? headed : facts_[above].owner;
      if (headed != 0 && constructs_[headed].merge == block) {
        facts.merges = headed;
        facts.owner = constructs_[headed].parent;
      }
    }
    if (function_.blocks[block].merge) addConstruct(block, dominators);
  }
}

void Regions::addConstruct(BlockIndex header, const Dominators& dominators) {
  const Inst& merge = m_[function_.blocks[header].merge];
  const bool isLoop = merge.op == Op::LoopMerge;
  BlockFacts& facts = facts_[header];
  Construct construct{
      .header = header,
      .merge = locals_.blockOf(view::Merge{merge}.merge),
      .continueTarget = isLoop ? locals_.blockOf(view::Merge{merge}.continueTarget) : kNoBlock,
      .parent = facts.owner,
      .depth = constructs_[facts.owner].depth + 1};
  const Op branch = m_.opOf(function_.blocks[header].terminator());
  const bool isShaped =
      isLoop ? construct.isLoop() : branch == Op::BranchConditional || branch == Op::Switch;
  if (!isShaped || construct.merge == kNoBlock || dominators.parent(construct.merge) != header ||
      construct.depth > kDeepestRegion) {
    return;
  }
  construct.fits = hasPlainControl(merge);
  facts.heads = static_cast<uint32_t>(constructs_.size());
  if (isLoop) facts.owner = facts.heads;
  constructs_.push_back(std::move(construct));
}

bool Regions::contains(uint32_t construct, BlockIndex block, const Dominators& dominators) const {
  return construct == 0 || (dominators.dominates(constructs_[construct].header, block) &&
                            !dominators.dominates(constructs_[construct].merge, block));
}

// A branch and its target must stand in the same region, so no construct between them fits.
void Regions::checkEdge(BlockIndex from, BlockIndex to, const Dominators& dominators) {
  if (to == kNoBlock) return;
  facts_[to].isReached |= facts_[from].isReached;
  uint32_t source = facts_[from].heads != 0 ? facts_[from].heads : facts_[from].owner;
  uint32_t target = facts_[to].owner;
  if (Construct& loop = constructs_[facts_[to].heads]; loop.isLoop()) {
    const bool isInside = contains(target, from, dominators);
    BlockIndex& only = isInside ? loop.latch : loop.entry;
    if ((only != kNoBlock && only != from) || facts_[to].merges != 0) loop.fits = false;
    only = from;
    if (!isInside) target = loop.parent;
  }
  if (facts_[to].merges != 0) target = facts_[to].merges;
  while (source != target) {
    uint32_t& deeper = constructs_[source].depth >= constructs_[target].depth ? source : target;
    constructs_[deeper].fits = false;
    deeper = constructs_[deeper].parent;
  }
}

void Regions::findReached() {
  for (BlockFacts& facts : std::span(facts_).subspan(1)) facts.isReached = false;
  std::vector<BlockIndex> worklist{0};
  while (!worklist.empty()) {
    const Inst& terminator = m_[function_.blocks[worklist.back()].terminator()];
    worklist.pop_back();
    forEachTarget(terminator, [&](Operand label) {
      const BlockIndex target = locals_.blockOf(label.id());
      if (target != kNoBlock && !std::exchange(facts_[target].isReached, true))
        worklist.push_back(target);
    });
  }
}

std::vector<Regions::Escape> Regions::findEscapes(const Dominators& dominators) const {
  std::vector<Escape> escapes;
  const auto note = [&](Id value, BlockIndex use) __attribute__((always_inline)) {
    const BlockIndex definition = locals_.blockOf(value);
    if (definition == use || definition == kNoBlock) return;
    const uint32_t owner = facts_[definition].owner;
    if (owner == 0 || owner == facts_[use].owner) return;
    if (!contains(owner, use, dominators)) escapes.push_back({value, use});
  };
  // Only phis and debug information use values of later blocks.
  bool mayFollowRegion = m_.mayImportOtherSets();
  for (BlockIndex block = 0; block < facts_.size(); ++block) {
    for (const Id id : function_.blocks[block].insts) {
      const Inst& inst = m_[id];
      if (inst.op != Op::Phi && !mayFollowRegion) break;
      if (inst.op == Op::Phi) {
        const view::Phi phi{inst};
        for (size_t index = 0; index < phi.count; ++index) {
          const BlockIndex from = locals_.blockOf(phi.predecessor(index));
          if (from != kNoBlock) note(phi.value(index), from);
        }
      } else if (inst.op == Op::BranchConditional) {
        note(view::BranchConditional{inst}.condition, block);
      } else if (inst.op == Op::Switch) {
        note(view::Switch{inst}.selector, block);
      } else if (inst.op != Op::Branch) {
        m_.forEachId(inst, [&](Id value) { note(value, block); });
      }
    }
    mayFollowRegion |= facts_[block].owner != 0;
  }
  return escapes;
}

// MLIR takes control to pass every region, and checks dominance by that. SPIR-V checks none in
// code that cannot be reached.
void Regions::checkUnreachable(const std::vector<Escape>& escapes, const Dominators& dominators) {
  for (Construct& construct : std::span(constructs_).subspan(1)) {
    if (facts_[construct.merge].isReached) continue;
    const Block& merge = function_.blocks[construct.merge];
    forEachTarget(m_[merge.terminator()], [&](Operand) { construct.fits = false; });
  }
  // A header's structural edge to its continue target is no path that MLIR sees.
  std::optional<Dominators> byBranches;
  const auto comesAfter = [&](BlockIndex merge, BlockIndex use) {
    if (dominators.dominates(merge, use)) return true;
    if (!byBranches) {
      byBranches.emplace(BlockGraph(m_, function_, BlockGraph::Edges::Branches,
                                    [&](Id label) { return locals_.blockOf(label); }));
    }
    return byBranches->dominates(merge, use);
  };
  for (const auto [value, use] : escapes) {
    uint32_t index = facts_[locals_.blockOf(value)].owner;
    for (; !contains(index, use, dominators); index = constructs_[index].parent) {
      Construct& construct = constructs_[index];
      if (!facts_[use].isReached || !comesAfter(construct.merge, use)) construct.fits = false;
    }
  }
}

// Upstream's loop has one entry, and a last block of text that starts at the continue target and
// ends with the back edge.
bool Regions::loopFits(uint32_t index) const {
  const Construct& loop = constructs_[index];
  const BlockFacts& target = facts_[loop.continueTarget];
  if (loop.entry == kNoBlock || m_.opOf(function_.blocks[loop.entry].terminator()) != Op::Branch ||
      loop.continueTarget == loop.header || fittingAround(target.owner) != index ||
      (target.merges != 0 && constructs_[target.merges].fits)) {
    return false;
  }
  BlockIndex end = loop.continueTarget;
  while (const Construct* inner = openedBy(end)) end = inner->merge;
  return end == loop.latch;
}

uint32_t Regions::fittingAround(uint32_t construct) const {
  while (!constructs_[construct].fits) construct = constructs_[construct].parent;
  return construct;
}

void Regions::addYields(const std::vector<Escape>& escapes, const Dominators& dominators) {
  IdHashMap<uint32_t> reaches;  // The construct to which each value has been handed out so far.
  for (const auto [value, use] : escapes) {
    const uint32_t* known = reaches.find(value);
    uint32_t index = known != nullptr ? *known : facts_[locals_.blockOf(value)].owner;
    for (; !contains(index, use, dominators); index = constructs_[index].parent) {
      if (constructs_[index].fits) constructs_[index].yields.push_back(value);
    }
    reaches[value] = index;
  }
}

// From last to first. A loop's header comes first and its continue target last, wherever they are.
void Regions::listBlocks() {
  const auto prepend = [&](Construct& construct, BlockIndex block) {
    facts_[block].next = std::exchange(construct.firstBlock, block);
  };
  for (Construct& loop : constructs_) {
    if (loop.fits && loop.isLoop()) prepend(loop, loop.continueTarget);
  }
  for (auto block = static_cast<BlockIndex>(facts_.size()); block-- != 0;) {
    const BlockFacts& facts = facts_[block];
    if (facts.merges != 0 && constructs_[facts.merges].fits) continue;
    Construct& around = constructs_[fittingAround(facts.owner)];
    if (!around.isLoop() || (block != around.header && block != around.continueTarget)) {
      prepend(around, block);
    }
  }
  for (Construct& loop : constructs_) {
    if (loop.fits && loop.isLoop()) prepend(loop, loop.header);
  }
}

}  // namespace spirula::text
