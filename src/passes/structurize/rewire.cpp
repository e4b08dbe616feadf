#include "passes/structurize/rewire.h"

#include <algorithm>

#include "ir/constants.h"
#include "ir/types.h"
#include "ir/views.h"
#include "passes/structurize/repair.h"

namespace spirula {
namespace {

constexpr uint32_t kNone = Skeleton::kNone;

class Rewirer {
 public:
  Rewirer(Module& m, Function& function, const Cfg& cfg, const Skeleton& skeleton)
      : m_(m),
        function_(function),
        cfg_(cfg),
        skeleton_(skeleton),
        nodes_(skeleton.nodes),
        blocks_(function.blocks),
        nodeOf_(cfg.size()),
        values_(nodes_.size()) {}

  void run() {
    makeBlocks();
    for (uint32_t node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node].block != kNoBlock) spreadPhis(node);
    }
    if (skeleton_.hasSharedNodes) passSelectors();
    for (uint32_t node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node].block != kNoBlock) {
        retarget(node);
      } else if (nodes_[node].outCount < 2) {
        terminate(node);
      }
      if (nodes_[node].merge != kNone) placeMerge(node);
    }
    for (Block& block : blocks_) block.loopHint = {};
  }

 private:
  Id labelOf(uint32_t node) const { return blocks_[node].label; }
  Id targetOf(uint32_t node, uint32_t index) const {
    return labelOf(skeleton_.links[nodes_[node].firstOut + index].to);
  }
  Id append(uint32_t node, Op op, Id type, Operands operands) {
    const Id inst = m_.create(op, type, operands, m_[labelOf(node)].loc);
    blocks_[node].insts.push_back(inst);
    return inst;
  }

  void makeBlocks() {
    std::vector<Block> old = std::exchange(blocks_, {});
    blocks_.reserve(nodes_.size());
    Id terminator;  // The latest, whose location an empty block gets.
    for (const Skeleton::Node& node : nodes_) {
      if (node.block == kNoBlock) {
        blocks_.push_back({m_.create(Op::Label, {}, {}, m_[terminator].loc)});
        continue;
      }
      nodeOf_[node.block] = static_cast<uint32_t>(blocks_.size());
      blocks_.push_back(std::move(old[node.block]));
      terminator = blocks_.back().terminator();
    }
  }

  // Phis.

  // Finds the nodes between a block and its former predecessors, each before those that lead to
  // it. Fails if other traffic passes through one.
  bool findFunnel(uint32_t node) {
    funnel_.assign(1, node);
    for (size_t next = 0; next < funnel_.size(); ++next) {
      if (nodes_[funnel_[next]].isShared) return false;
      skeleton_.forEachIn(funnel_[next], [&](const Skeleton::Link& link) {
        if (nodes_[link.from].block == kNoBlock) funnel_.push_back(link.from);
      });
    }
    return true;
  }

  void spreadPhis(uint32_t node) {
    std::vector<Id>& insts = blocks_[node].insts;
    const auto isPhi = [&](Id inst) { return m_.opOf(inst) == Op::Phi; };
    const auto phisEnd = std::find_if_not(insts.begin(), insts.end(), isPhi);
    if (phisEnd == insts.begin()) return;
    phis_.assign(insts.begin(), phisEnd);
    if (!findFunnel(node)) {
      for (const Id phi : phis_) demote(phi);
      return;
    }
    if (funnel_.size() == 1) return;

    // The phis themselves move up to where the last paths meet.
    size_t root = 0;
    while (root + 1 < funnel_.size() && skeleton_.hasOneIn(funnel_[root])) ++root;
    for (const Id phi : phis_) spread(phi, root);
    if (root != 0) {
      blocks_[funnel_[root]].insts = phis_;
      insts.erase(insts.begin(), phisEnd);
    }
  }

  void spread(Id phi, size_t root) {
    const Inst& inst = m_[phi];
    for (uint32_t index = 0; index < inst.size; index += 2) {
      values_[nodeOf_[cfg_.indexOf(inst.id(index + 1))]] = inst.id(index);
    }
    const auto valueOf = [&](const Skeleton::Link& link) { return values_[link.from]; };
    for (size_t at = funnel_.size() - 1; at > root; --at) {
      values_[funnel_[at]] = join(funnel_[at], inst.type, valueOf);
    }
    collectIncoming(funnel_[root], valueOf);
    m_.define(phi, Op::Phi, inst.type, incoming_);
  }

  // A phi in every shared node along the path could make the output quadratic, and a variable
  // cannot.
  void demote(Id phi) {
    const Inst& inst = m_[phi];
    const Id variable = addSpillVariable(m_, function_, inst.type);
    for (uint32_t index = 0; index < inst.size; index += 2) {
      if (m_.opOf(inst.id(index)) == Op::Undef) continue;
      std::vector<Id>& insts = blocks_[nodeOf_[cfg_.indexOf(inst.id(index + 1))]].insts;
      insts.insert(insts.end() - 1, m_.create(Op::Store, {}, {variable, inst.id(index)}, inst.loc));
    }
    m_.define(phi, Op::Load, inst.type, {variable});
  }

  template <typename ValueOf>
  void collectIncoming(uint32_t node, ValueOf valueOf) {
    incoming_.clear();
    skeleton_.forEachIn(node, [&](const Skeleton::Link& link) {
      incoming_.emplace_back(labelOf(link.from));
      incoming_.emplace_back(valueOf(link));
    });
    std::reverse(incoming_.begin(), incoming_.end());
  }

  template <typename ValueOf>
  Id join(uint32_t node, Id type, ValueOf valueOf) {
    collectIncoming(node, valueOf);
    for (size_t index = 2; index < incoming_.size(); index += 2) {
      if (incoming_[index] != incoming_[0]) return append(node, Op::Phi, type, incoming_);
    }
    return incoming_[0].id();
  }

  // Selectors and guards.

  // By node: the one limit with which guards compare its selector, there or further on; zero if
  // there is none, and kNone if there are several.
  std::vector<uint32_t> findLimits() const {
    std::vector<uint32_t> limits(nodes_.size());
    for (size_t node = nodes_.size(); node-- > 0;) {
      uint32_t& limit = limits[node] = nodes_[node].limit;
      for (uint32_t index = 0; index < nodes_[node].outCount; ++index) {
        const Skeleton::Link& link = skeleton_.links[nodes_[node].firstOut + index];
        const uint32_t later = link.selector == kNone ? limits[link.to] : 0;
        if (later != 0) limit = limit == 0 || limit == later ? later : kNone;
      }
    }
    return limits;
  }

  // With one limit, the outcome of the comparison travels in place of the selector. A GPU keeps
  // that in one bit for each invocation.
  void passSelectors() {
    const std::vector<uint32_t> limits = findLimits();
    for (uint32_t node = 0; node < nodes_.size(); ++node) {
      if (!nodes_[node].isShared) continue;
      const uint32_t limit = limits[node];
      if (limit == kNone) {
        values_[node] = join(node, intType(m_, 32), [&](const Skeleton::Link& link) {
          return link.selector == kNone ? values_[link.from] : u32Constant(m_, link.selector);
        });
      } else {
        values_[node] = join(node, boolType(m_), [&](const Skeleton::Link& link) {
          if (link.selector != kNone) return boolConstant(m_, link.selector < limit);
          return limits[link.from] == kNone ? isBelow(link.from, limit) : values_[link.from];
        });
      }
    }
    for (uint32_t node = 0; node < nodes_.size(); ++node) {
      if (!nodes_[node].isShared || nodes_[node].limit == 0) continue;
      const Id condition =
          limits[node] == kNone ? isBelow(node, nodes_[node].limit) : values_[node];
      append(node, Op::BranchConditional, {}, {condition, targetOf(node, 0), targetOf(node, 1)});
    }
  }

  Id isBelow(uint32_t node, uint32_t limit) {
    const Id bound = u32Constant(m_, limit);
    return append(node, Op::ULessThan, boolType(m_), {values_[node], bound});
  }

  // Terminators and merges.

  void terminate(uint32_t node) {
    if (nodes_[node].outCount == 0) {
      append(node, Op::Unreachable, {}, {});
    } else {
      append(node, Op::Branch, {}, {targetOf(node, 0)});
    }
  }

  void retarget(uint32_t node) {
    const Id terminator = blocks_[node].terminator();
    const auto successors = cfg_.successors(nodes_[node].block);
    if (Inst& branch = m_[terminator]; branch.op == Op::Branch) {
      branch.set(view::Branch::kTarget, targetOf(node, 0));
      return;
    }
    if (successors.size() == 1) {
      m_.define(terminator, Op::Branch, {}, {targetOf(node, 0)});
      return;
    }
    if (Inst& branch = m_[terminator]; branch.op == Op::BranchConditional) {
      branch.set(view::BranchConditional::kIfTrue, targetOf(node, 0));
      branch.set(view::BranchConditional::kIfFalse, targetOf(node, 1));
      return;
    }
    for (uint32_t index = 0; index < successors.size(); ++index) {
      values_[successors[index]] = targetOf(node, index);
    }
    forEachTarget(m_[terminator],
                  [&](Operand& target) { target = values_[cfg_.indexOf(target.id())]; });
  }

  void placeMerge(uint32_t node) {
    const Skeleton::Node& header = nodes_[node];
    const Loc loc = m_[blocks_[node].terminator()].loc;
    if (header.continueTarget == kNone) {
      blocks_[node].merge =
          m_.create(Op::SelectionMerge, {}, {labelOf(header.merge), SelectionControl::None}, loc);
      return;
    }
    const Id hint = blocks_[nodeOf_[header.loopOf]].loopHint;
    blocks_[node].merge =
        makeLoopMerge(m_, labelOf(header.merge), labelOf(header.continueTarget), hint, loc);
  }

  Module& m_;
  Function& function_;
  const Cfg& cfg_;
  const Skeleton& skeleton_;
  const std::vector<Skeleton::Node>& nodes_;
  std::vector<Block>& blocks_;
  std::vector<uint32_t> nodeOf_;  // By former block.

  // Scratch space.
  std::vector<Id> values_;
  std::vector<uint32_t> funnel_;
  std::vector<Id> phis_;
  std::vector<Operand> incoming_;
};

}  // namespace

Id makeLoopMerge(Module& m, Id merge, Id continueTarget, Id hint, Loc loc) {
  if (!hint) return m.create(Op::LoopMerge, {}, {merge, continueTarget, LoopControl::None}, loc);
  std::vector<Operand> operands{merge, continueTarget};
  operands.insert(operands.end(), m[hint].operands().begin(), m[hint].operands().end());
  return m.create(Op::LoopMerge, {}, operands, loc);
}

void rewire(Module& m, Function& function, const Cfg& cfg, const Skeleton& skeleton) {
  Rewirer(m, function, cfg, skeleton).run();
}

}  // namespace spirula
