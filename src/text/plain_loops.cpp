#include "text/plain_loops.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "analysis/constructs.h"
#include "analysis/dominators.h"
#include "ir/views.h"

namespace spirula::text {
namespace {

class Isolator {
 public:
  Isolator(Module& m, Function& function)
      : m_(m),
        blocks_(function.blocks),
        cfg_(m, function),
        dominators_(Cfg(m, function, Cfg::Edges::Structural)),
        facts_(blocks_.size()) {}

  void run() {
    findNamers();
    for (BlockIndex index = 0; index < blocks_.size(); ++index) {
      const Id merge = blocks_[index].merge;
      if (merge && m_.opOf(merge) == Op::LoopMerge) isolate(index);
    }
    redirectBranches();
    std::vector<Block> old = std::exchange(blocks_, {});
    for (BlockIndex index = 0; index < old.size(); ++index) {
      Facts& facts = facts_[index];
      if (facts.preheader.label) blocks_.push_back(std::move(facts.preheader));
      blocks_.push_back(std::move(old[index]));
      if (facts.latch.label) blocks_.push_back(std::move(facts.latch));
    }
  }

 private:
  struct Facts {
    std::vector<Operand*> namers;  // Where other headers' merge instructions name the block.
    Block preheader{};
    Block latch{};  // For a loop of one block.
  };

  void findNamers() {
    for (const Block& block : blocks_) {
      if (!block.merge) continue;
      m_.forEachIdOperand(m_[block.merge], [&](Operand& label) {
        const BlockIndex named = cfg_.indexOf(label.id());
        if (named != kNoBlock && label.id() != block.label) facts_[named].namers.push_back(&label);
      });
    }
  }

  bool isBackEdge(Id from, BlockIndex header) const {
    const BlockIndex source = cfg_.indexOf(from);
    return source != kNoBlock && dominators_.dominates(header, source);
  }

  void isolate(BlockIndex header) {
    std::vector<BlockIndex> entries;
    bool isOwnLatch = false;
    for (const BlockIndex from : cfg_.predecessors(header)) {
      if (!dominators_.dominates(header, from)) entries.push_back(from);
      isOwnLatch |= from == header;
    }
    if (entries.empty() || entries.size() + 1 != cfg_.predecessors(header).size()) return;

    Facts& facts = facts_[header];
    if (entries.size() > 1 || !facts.namers.empty() ||
        m_.opOf(blocks_[entries[0]].terminator()) != Op::Branch) {
      facts.preheader = blockBefore(header, /*forBackEdge=*/false);
      for (Operand* namer : facts.namers) *namer = facts.preheader.label;
    }
    Inst& merge = m_[blocks_[header].merge];
    if (isOwnLatch && view::Merge{merge}.continueTarget == blocks_[header].label) {
      facts.latch = blockBefore(header, /*forBackEdge=*/true);
      merge.set(view::Merge::kContinueTarget, facts.latch.label);
    }
  }

  // A block that gathers the header's entries, or its back edge, and their part of each phi.
  Block blockBefore(BlockIndex header, bool forBackEdge) {
    const Id target = blocks_[header].label;
    const Loc loc = m_[target].loc;
    Block block{m_.create(Op::Label, {}, {}, loc)};
    for (const Id id : blocks_[header].insts) {
      if (m_.opOf(id) != Op::Phi) break;
      const view::Phi phi{m_[id]};
      std::vector<Operand> kept, moved;
      for (size_t at = 0; at < phi.count; ++at) {
        auto& pairs = isBackEdge(phi.predecessor(at), header) == forBackEdge ? moved : kept;
        pairs.insert(pairs.end(), {phi.value(at), phi.predecessor(at)});
      }
      const bool isOneValue = moved.size() == 2;
      if (!isOneValue) block.insts.push_back(m_.create(Op::Phi, m_.typeOf(id), moved, loc));
      kept.insert(kept.end(), {isOneValue ? moved[0].id() : block.insts.back(), block.label});
      m_.define(id, Op::Phi, m_.typeOf(id), kept);
    }
    block.insts.push_back(m_.create(Op::Branch, {}, {target}, loc));
    return block;
  }

  void redirectBranches() {
    for (BlockIndex from = 0; from < blocks_.size(); ++from) {
      forEachTarget(m_[blocks_[from].terminator()], [&](Operand& label) {
        const BlockIndex to = cfg_.indexOf(label.id());
        if (to == kNoBlock) return;
        const Facts& facts = facts_[to];
        const Block& between = dominators_.dominates(to, from) ? facts.latch : facts.preheader;
        if (between.label) label = between.label;
      });
    }
  }

  Module& m_;
  std::vector<Block>& blocks_;
  Cfg cfg_;
  Dominators dominators_;
  std::vector<Facts> facts_;
};

// MLIR 22's serializer writes the id zero for a region's result that goes straight along a back
// edge. So such a value first becomes an argument of the latch.
class ResultForwarder {
 public:
  ResultForwarder(Module& m, Function& function)
      : m_(m), blocks_(function.blocks), cfg_(m, function), around_(enclosingHeaders(m, function)) {
    for (BlockIndex index = 0; index < blocks_.size(); ++index) {
      for (const Id id : blocks_[index].insts) homes_[id] = index;
      if (blocks_[index].merge) isMerge_[view::Merge{m[blocks_[index].merge]}.merge] = true;
    }
  }

  void run() {
    for (BlockIndex header = 0; header < blocks_.size(); ++header) {
      if (!headsLoop(header)) continue;
      const Id label = view::Merge{m_[blocks_[header].merge]}.continueTarget;
      const BlockIndex latch = cfg_.indexOf(label);
      if (latch != header && !cfg_.predecessors(latch).empty()) forward(header, latch);
    }
  }

 private:
  bool headsLoop(BlockIndex block) const {
    return blocks_[block].merge && m_.opOf(blocks_[block].merge) == Op::LoopMerge;
  }

  // It may say so of a value from before the loop too, which does no harm.
  bool isResultIn(BlockIndex header, Id value) const {
    const BlockIndex* home = homes_.find(value);
    if (home == nullptr || *home == header) return false;
    return around_[*home] != header || headsLoop(*home) ||
           (m_.opOf(value) == Op::Phi && isMerge_.get(blocks_[*home].label));
  }

  void forward(BlockIndex header, BlockIndex latch) {
    std::vector<Id> added;
    for (const Id id : blocks_[header].insts) {
      if (m_.opOf(id) != Op::Phi) break;
      const view::Phi phi{m_[id]};
      for (size_t at = 0; at < phi.count; ++at) {
        const Id value = phi.value(at);
        if (phi.predecessor(at) != blocks_[latch].label || !isResultIn(header, value) ||
            homes_.get(value) == latch)
          continue;
        std::vector<Operand> pairs;
        for (const BlockIndex from : cfg_.predecessors(latch))
          pairs.insert(pairs.end(), {value, blocks_[from].label});
        added.push_back(m_.create(Op::Phi, m_.typeOf(id), pairs, m_[id].loc));
        m_[id].set(view::Phi::valueAt(at), added.back());
      }
    }
    blocks_[latch].insts.insert(blocks_[latch].insts.begin(), added.begin(), added.end());
  }

  Module& m_;
  std::vector<Block>& blocks_;
  Cfg cfg_;
  std::vector<BlockIndex> around_;
  IdHashMap<BlockIndex> homes_;
  IdHashMap<bool> isMerge_;  // By label.
};

}  // namespace

void isolateLoopHeaders(Module& m) {
  if (!m.mayHave(Op::LoopMerge)) return;
  for (Function& function : m.functions) {
    if (std::ranges::any_of(function.blocks,
                            [](const Block& block) { return block.merge != Id{}; })) {
      Isolator(m, function).run();
      ResultForwarder(m, function).run();
    }
  }
}

}  // namespace spirula::text
