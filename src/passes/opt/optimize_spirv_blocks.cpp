#include "passes/opt/optimize_spirv_blocks.h"

#include <algorithm>

#include "passes/opt/branches.h"

namespace spirula::opt {
namespace {

class SelectionDropper {
 public:
  SelectionDropper(Module& m, Function& function, DebugInfo& debug)
      : m_(m), blocks_(function.blocks), cfg_(m, function), debug_(debug) {}

  bool run() {
    bool changed = false;
    for (Block& header : blocks_) {
      if (m_.opOf(header.merge) != Op::SelectionMerge ||
          m_.opOf(header.terminator()) != Op::BranchConditional || !isEmpty(header)) {
        continue;
      }
      drop(header);
      changed = true;
    }
    return changed;
  }

 private:
  Block& blockOf(Id label) { return blocks_[cfg_.indexOf(label)]; }

  bool onlyLeadsTo(Id arm, Id merge) {
    if (arm == merge) return true;
    const Block& block = blockOf(arm);
    const Inst& end = m_[block.terminator()];
    return !block.merge && end.op == Op::Branch && view::Branch{end}.target == merge &&
           cfg_.predecessors(cfg_.indexOf(arm)).size() == 1 &&
           std::all_of(block.insts.begin(), block.insts.end() - 1,
                       [&](Id id) { return debug_.describesVariable(m_[id]); });
  }

  // A small type may be one that the shader can only store.
  bool canSelect(Id type) const {
    const bool isNumber = (isInt(m_, type) || isFloat(m_, type)) && bitWidth(m_, type) >= 32;
    return (isNumber || isBool(m_, type)) && (!isVector(m_, type) || m_.version >= spirvVersion(4));
  }

  bool isEmpty(const Block& header) {
    const view::BranchConditional branch{m_[header.terminator()]};
    const Id merge = view::Merge{m_[header.merge]}.merge;
    if (branch.ifTrue == branch.ifFalse || !onlyLeadsTo(branch.ifTrue, merge) ||
        !onlyLeadsTo(branch.ifFalse, merge) || cfg_.predecessors(cfg_.indexOf(merge)).size() != 2) {
      return false;
    }
    return std::ranges::all_of(blockOf(merge).insts, [&](Id id) {
      return m_.opOf(id) != Op::Phi || canSelect(m_.typeOf(id));
    });
  }

  void drop(Block& header) {
    const Id jump = header.terminator(), merge = view::Merge{m_[header.merge]}.merge;
    const view::BranchConditional branch{m_[jump]};
    const Id fromTrue = branch.ifTrue == merge ? header.label : branch.ifTrue;
    header.insts.pop_back();
    for (const Id arm : {branch.ifTrue, branch.ifFalse}) {
      if (arm == merge) continue;
      for (const Id id : blockOf(arm).insts) {
        if (debug_.forgetValue(m_[id])) header.insts.push_back(id);
      }
    }
    std::vector<Id>& after = blockOf(merge).insts;
    auto next = after.begin();
    for (; m_.opOf(*next) == Op::Phi; ++next) {
      const view::Phi phi{m_[*next]};
      const size_t ifTrue = phi.predecessor(0) == fromTrue ? 0 : 1;
      m_.define(*next, Op::Select, phi.inst->type,
                {branch.condition, phi.value(ifTrue), phi.value(1 - ifTrue)});
      header.insts.push_back(*next);
    }
    after.erase(after.begin(), next);
    m_.define(jump, Op::Branch, {}, {merge});
    header.insts.push_back(jump);
    header.merge = {};
  }

  Module& m_;
  std::vector<Block>& blocks_;
  Cfg cfg_;
  DebugInfo& debug_;
};

}  // namespace

bool dropEmptySelections(Module& m, Function& function, Replacements& labels, DebugInfo& debug) {
  if (!m.mayHave(Op::SelectionMerge) || !SelectionDropper(m, function, debug).run()) return false;
  removeUnreachable(m, function);
  joinBlocks(m, function, Cfg(m, function), labels);
  return true;
}

void joinContinueTargets(Module& m, Function& function, Replacements& labels) {
  const auto headsLoop = [&](const Block& block) { return m.opOf(block.merge) == Op::LoopMerge; };
  if (std::ranges::none_of(function.blocks, headsLoop)) return;
  const Cfg cfg(m, function);
  std::vector<uint8_t> hasRole(cfg.size());
  for (BlockIndex index = 0; index < cfg.size(); ++index) {
    const Block& block = function.blocks[index];
    if (!block.merge) continue;
    const view::Merge merge{m[block.merge]};
    hasRole[index] = hasRole[cfg.indexOf(merge.merge)] = 1;
    if (merge.continueTarget) hasRole[cfg.indexOf(merge.continueTarget)] = 1;
    if (m.opOf(block.terminator()) != Op::Switch) continue;
    for (const BlockIndex target : cfg.successors(index)) hasRole[target] = 1;
  }
  bool changed = false;
  for (const Block& header : function.blocks) {
    if (!headsLoop(header)) continue;
    const auto sources = cfg.predecessors(cfg.indexOf(view::Merge{m[header.merge]}.continueTarget));
    if (sources.size() != 1 || hasRole[sources[0]] || !cfg.isReachable(sources[0])) continue;
    const Block& last = function.blocks[sources[0]];
    if (m.opOf(last.terminator()) != Op::Branch ||
        view::Merge{m[header.merge]}.continueTarget == header.label) {
      continue;
    }
    m[header.merge].set(view::Merge::kContinueTarget, last.label);
    changed = true;
  }
  if (changed) joinBlocks(m, function, cfg, labels);
}

}  // namespace spirula::opt
