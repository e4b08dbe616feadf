#include "passes/opt/branches.h"

#include <algorithm>
#include <numeric>

#include "ir/views.h"
#include "passes/opt/phis.h"

namespace spirula::opt {
namespace {

bool hasPhis(const Module& m, const Block& block) { return m.opOf(block.insts[0]) == Op::Phi; }

// Keeps the operands from blocks for which `isSource` holds, and adds an undefined one from
// `added`.
template <typename IsSource>
void prunePhis(Module& m, const Block& block, Id added, IsSource isSource) {
  std::vector<Operand> kept;
  for (const Id phi : phisOf(m, block)) {
    const Inst& inst = m[phi];
    kept.clear();
    const view::Phi incoming{inst};
    for (uint32_t index = 0; index < incoming.count; ++index) {
      if (isSource(incoming.predecessor(index)))
        kept.insert(kept.end(), {incoming.value(index), incoming.predecessor(index)});
    }
    if (added) kept.insert(kept.end(), {undefValue(m, inst.type), added});
    if (added || kept.size() != inst.size) m.define(phi, Op::Phi, inst.type, kept);
  }
}

class BlockJoiner {
 public:
  BlockJoiner(Module& m, Function& function, const Cfg& cfg, Replacements& labels)
      : m_(m),
        function_(function),
        blocks_(function.blocks),
        cfg_(cfg),
        labels_(labels),
        tails_(cfg.size()) {
    std::iota(tails_.begin(), tails_.end(), 0);
  }

  void run() {
    findPinned();
    for (BlockIndex index = 0; index < blocks_.size(); ++index) {
      if (isGone(index)) continue;
      absorbSuccessors(index);
      if (pinned_.empty()) skipEmptySuccessors(index);
    }
    if (!changed_) return;
    std::erase_if(blocks_, [](const Block& block) { return block.insts.empty(); });
    for (const Block& block : function_.blocks) {
      renamePredecessors(m_, block, [&](Id label) { return labels_.resolve(label); });
    }
  }

 private:
  bool isGone(BlockIndex index) const { return blocks_[index].insts.empty(); }
  bool hasOnePredecessor(BlockIndex index) const { return cfg_.predecessors(index).size() == 1; }

  void findPinned() {
    if (!m_.mayHave(Op::SelectionMerge) && !m_.mayHave(Op::LoopMerge)) return;
    for (const Block& block : blocks_) {
      if (!block.merge) continue;
      pinned_.resize(blocks_.size());
      const view::Merge merge{m_[block.merge]};
      pinned_[cfg_.indexOf(merge.merge)] = 1;
      if (merge.continueTarget) pinned_[cfg_.indexOf(merge.continueTarget)] = 1;
    }
  }

  void remove(Block& block, Id heir) {
    labels_.add(block.label, heir);
    block.insts.clear();
    changed_ = true;
  }

  // The block that alone can follow this one, and that only this one leads to; or none.
  BlockIndex onlyFollower(BlockIndex index) const {
    const auto successors = cfg_.successors(tails_[index]);
    const bool isAlone = successors.size() == 1 && hasOnePredecessor(successors[0]);
    return isAlone && m_.opOf(blocks_[index].terminator()) == Op::Branch ? successors[0] : kNoBlock;
  }

  void absorbSuccessors(BlockIndex index) {
    for (BlockIndex next = onlyFollower(index); next != kNoBlock; next = onlyFollower(index)) {
      if (!pinned_.empty() && pinned_[next]) return;
      if (!absorb(blocks_[index], blocks_[next])) return;
      tails_[index] = tails_[next];
    }
  }

  bool absorb(Block& block, Block& next) {
    if (hasPhis(m_, next)) return false;
    // A loop's header must end in a plain branch.
    const Op end = m_.opOf(next.terminator());
    if (block.merge && (next.merge || (end != Op::Branch && end != Op::BranchConditional))) {
      return false;
    }
    block.insts.pop_back();
    block.insts.insert(block.insts.end(), next.insts.begin(), next.insts.end());
    if (next.merge) block.merge = next.merge;
    remove(next, block.label);
    return true;
  }

  void skipEmptySuccessors(BlockIndex index) {
    const auto successors = cfg_.successors(tails_[index]);
    if (successors.size() != 2) return;
    Inst& terminator = m_[blocks_[index].terminator()];
    if (terminator.op != Op::BranchConditional) return;
    constexpr size_t kIfTrue = view::BranchConditional::kIfTrue,
                     kIfFalse = view::BranchConditional::kIfFalse;
    for (const auto& [arm, other] : {std::pair(kIfTrue, kIfFalse), {kIfFalse, kIfTrue}}) {
      // The arms may have changed places since the graph was made.
      const BlockIndex next =
          successors[blocks_[successors[0]].label == terminator.id(arm) ? 0 : 1];
      if (next < index || !hasOnePredecessor(next)) continue;
      absorbSuccessors(next);
      const Inst& jump = m_[blocks_[next].insts[0]];
      // A phi could not tell two edges from one block apart.
      if (jump.op != Op::Branch || view::Branch{jump}.target == terminator.id(other)) continue;
      terminator.set(arm, view::Branch{jump}.target);
      remove(blocks_[next], blocks_[index].label);
    }
  }

  Module& m_;
  Function& function_;
  std::vector<Block>& blocks_;
  const Cfg& cfg_;
  Replacements& labels_;
  std::vector<BlockIndex> tails_;  // By block: the last one that it has absorbed, or itself.
  std::vector<uint8_t> pinned_;    // Merge blocks and continue targets; empty if there are none.
  bool changed_ = false;
};

}  // namespace

void removeUnreachable(Module& m, Function& function) {
  const Cfg cfg(m, function);
  // Says whether the block is unreachable.
  const auto gut = [&](Id label, Op op, Operands operands) {
    const BlockIndex index = cfg.indexOf(label);
    if (cfg.isReachable(index)) return false;
    function.blocks[index] = {label, {m.create(op, {}, operands, m[label].loc)}};
    return true;
  };
  std::vector<BlockIndex> leadsTo(cfg.size(), kNoBlock);
  for (const BlockIndex index : cfg.reversePostorder()) {
    const Block& block = function.blocks[index];
    Id deadLatch;
    if (block.merge) {
      const view::Merge merge{m[block.merge]};
      gut(merge.merge, Op::Unreachable, {});
      if (merge.continueTarget && gut(merge.continueTarget, Op::Branch, {block.label})) {
        deadLatch = merge.continueTarget;
      }
    }
    for (const BlockIndex source : cfg.predecessors(index)) {
      if (cfg.isReachable(source)) leadsTo[source] = index;
    }
    prunePhis(m, block, deadLatch, [&](Id label) { return leadsTo[cfg.indexOf(label)] == index; });
  }
  sortBlocks(m, function);
}

void joinBlocks(Module& m, Function& function, const Cfg& cfg, Replacements& labels) {
  BlockJoiner(m, function, cfg, labels).run();
}

}  // namespace spirula::opt
