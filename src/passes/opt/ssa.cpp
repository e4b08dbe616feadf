#include "passes/opt/ssa.h"

#include <algorithm>

#include "analysis/memory_effects.h"

namespace spirula::opt {
namespace {

// In phi operands, and steps taken to find them.
constexpr int64_t kCostPerAccess = 64, kReservePerBlock = 16, kLeastReserve = 1 << 15;
constexpr size_t kFrontierPerBlock = 32, kLeastFrontiers = 1 << 14;
constexpr SsaBuilder::Slot kNoSlot = ~0U;

}  // namespace

void SsaBuilder::Lists::add(uint32_t key, uint32_t value) {
  if (key >= heads_.size()) heads_.resize(2 * size_t{key} + 16);
  items_.push_back({value, heads_[key]});
  heads_[key] = static_cast<uint32_t>(items_.size() - 1);
}

void SsaBuilder::Lists::clear() {
  heads_.clear();
  items_.resize(1);
}

bool SsaBuilder::Lists::newestIs(uint32_t key, uint32_t value) const {
  return key < heads_.size() && heads_[key] != 0 && items_[heads_[key]].value == value;
}

template <typename Visit>
void SsaBuilder::Lists::forEach(uint32_t key, Visit visit) const {
  if (key >= heads_.size()) return;
  for (uint32_t at = heads_[key]; at != 0; at = items_[at].next) visit(items_[at].value);
}

SsaBuilder::SsaBuilder(Builder& builder, Replacements& replacements)
    : builder_(builder),
      m_(builder.m),
      replacements_(replacements),
      cfg_(builder.m, builder.function()),
      dominators_(cfg_) {
  restart();
}

void SsaBuilder::restart() {
  slots_.clear();
  writers_.clear();
  phisIn_.clear();
  phis_.clear();
  undo_.clear();
  oldPhis_.clear();
  undecided_ = 0;
  std::ranges::fill(lastJoined_, kNoSlot);
  edgesSeen_.assign(cfg_.size(), 0);
  reserve_ = kLeastReserve + kReservePerBlock * static_cast<int64_t>(cfg_.size());
}

SsaBuilder::Slot SsaBuilder::addSlot(Id type) {
  slots_.push_back({type});
  return static_cast<Slot>(slots_.size() - 1);
}

void SsaBuilder::noteScope(Slot slot, BlockIndex block, bool isWrite) {
  SlotState& state = slots_[slot];
  if (state.accessCount++ == 0 && isWrite) state.scope = block;
  if (!dominators_.dominates(state.scope, block)) state.scope = 0;
}

void SsaBuilder::noteRead(Slot slot, BlockIndex block) {
  noteScope(slot, block, false);
  if (writers_.newestIs(slot, block) || !cfg_.isReachable(block)) return;
  uint32_t& last = slots_[slot].lastRead;
  last = last == kNoBlock ? cfg_.orderOf(block) : std::max(last, cfg_.orderOf(block));
}

void SsaBuilder::noteWrite(Slot slot, BlockIndex block) {
  noteScope(slot, block, true);
  if (!writers_.newestIs(slot, block)) writers_.add(slot, block);
}

Id SsaBuilder::read(Slot slot) {
  return slots_[slot].value ? slots_[slot].value : undefValue(m_, slots_[slot].type);
}

void SsaBuilder::write(Slot slot, Id value) {
  undo_.push_back({slot, std::exchange(slots_[slot].value, value)});
}

// Says whether they are of a bearable size.
bool SsaBuilder::findFrontiers() {
  size_t room = kLeastFrontiers + kFrontierPerBlock * cfg_.size();
  for (const BlockIndex join : cfg_.reversePostorder()) {
    for (BlockIndex block : cfg_.predecessors(join)) {
      if (!cfg_.isReachable(block)) continue;
      while (block != dominators_.parent(join) && !frontiers_.newestIs(block, join)) {
        if (--room == 0) return false;
        frontiers_.add(block, join);
        block = dominators_.parent(block);
      }
    }
  }
  return true;
}

void SsaBuilder::studyGraph() {
  hasFrontiers_ = findFrontiers();
  lastJoined_.assign(cfg_.size(), kNoSlot);
  earliestReached_.assign(cfg_.size(), kNoBlock);
  for (const BlockIndex reached : cfg_.reversePostorder()) {
    for (work_ = {reached}; !work_.empty();) {
      const BlockIndex block = work_.back();
      work_.pop_back();
      if (earliestReached_[block] != kNoBlock) continue;
      earliestReached_[block] = cfg_.orderOf(reached);
      for (const BlockIndex source : cfg_.predecessors(block)) work_.push_back(source);
    }
  }
}

// Adds the blocks where the slot needs a phi to `joins_`. Says whether the budget was enough.
bool SsaBuilder::findJoins(Slot slot, int64_t& budget) {
  const SlotState& state = slots_[slot];
  if (state.lastRead == kNoBlock) return true;
  if (lastJoined_.empty()) studyGraph();
  const auto offer = [&](BlockIndex join) {
    --budget;
    if (join == state.scope || !dominators_.dominates(state.scope, join) ||
        earliestReached_[join] > state.lastRead || std::exchange(lastJoined_[join], slot) == slot) {
      return;
    }
    budget -= std::ssize(cfg_.predecessors(join));
    joins_.push_back({slot, join});
    work_.push_back(join);
  };
  work_.clear();
  writers_.forEach(slot, [&](BlockIndex block) {
    if (block != state.scope) work_.push_back(block);
  });
  if (!hasFrontiers_ && !work_.empty()) {
    const auto scope =
        std::span(dominators_.preorder())
            .subspan(dominators_.preorderOf(state.scope), dominators_.subtreeSize(state.scope));
    for (size_t index = 0; index < scope.size() && --budget >= 0; ++index) {
      if (cfg_.predecessors(scope[index]).size() > 1) offer(scope[index]);
    }
    return budget >= 0;
  }
  while (!work_.empty() && budget >= 0) {
    const BlockIndex block = work_.back();
    work_.pop_back();
    frontiers_.forEach(block, offer);
  }
  return budget >= 0;
}

void SsaBuilder::addPhi(Join join) {
  const Id type = slots_[join.slot].type;
  operands_.assign(2 * cfg_.predecessors(join.block).size(), type);  // Filled in later.
  const Loc loc = m_[builder_.function().blocks[join.block].insts[0]].loc;
  phisIn_.add(join.block, static_cast<uint32_t>(phis_.size()));
  phis_.push_back({join.slot, m_.create(Op::Phi, type, operands_, loc)});
}

bool SsaBuilder::admitUpTo(Slot end, bool isForced) {
  const Slot first = std::exchange(undecided_, end);
  int64_t budget = isForced ? INT64_MAX / 2 : reserve_;
  for (Slot slot = first; slot < end; ++slot) budget += kCostPerAccess * slots_[slot].accessCount;
  joins_.clear();
  bool fits = true;
  for (Slot slot = first; slot < end && fits; ++slot) fits = findJoins(slot, budget);
  reserve_ = std::clamp<int64_t>(budget, 0, reserve_);
  if (!fits) return false;
  for (const Join join : joins_) addPhi(join);
  return true;
}

void SsaBuilder::undoTo(size_t size) {
  for (; undo_.size() > size; undo_.pop_back())
    slots_[undo_.back().slot].value = undo_.back().value;
}

void SsaBuilder::rewriteBlock(BlockIndex index, FunctionRef<Id(Id)> visit) {
  builder_.resumeBlock(index);
  Block& block = builder_.block();
  oldInsts_ = block.insts;
  block.insts.clear();
  phisIn_.forEach(index,
                  [&](uint32_t phi) { write(phis_[phi].slot, builder_.append(phis_[phi].inst)); });
  for (const Id id : oldInsts_) {
    Inst& inst = m_[id];
    if (inst.op == Op::Phi) {
      oldPhis_.push_back(builder_.append(id));
      continue;
    }
    replacements_.apply(m_, inst);
    if (computesNumber(inst.op)) {
      block.insts.push_back(id);
      continue;
    }
    builder_.loc = inst.loc;
    builder_.line = inst.line;
    const Id result = visit(id);
    if (result == id) {
      builder_.append(id);
    } else if (result) {
      replacements_.add(id, result);
    }
  }
  for (const BlockIndex successor : cfg_.successors(index)) {
    const uint32_t pair = 2 * edgesSeen_[successor]++;
    phisIn_.forEach(successor, [&](uint32_t phi) {
      m_[phis_[phi].inst].set(pair, read(phis_[phi].slot));
      m_[phis_[phi].inst].set(pair + 1, block.label);
    });
  }
}

void SsaBuilder::rewrite(FunctionRef<Id(Id)> visit) {
  admitUpTo(static_cast<Slot>(slots_.size()), true);
  std::vector<size_t> undoSizeAfter(cfg_.size());
  for (const BlockIndex index : dominators_.preorder()) {
    if (index != 0) undoTo(undoSizeAfter[dominators_.parent(index)]);
    rewriteBlock(index, visit);
    undoSizeAfter[index] = undo_.size();
  }
  // An unreachable continue target still has an edge to its header.
  for (BlockIndex index = 0; index < cfg_.size(); ++index) {
    if (cfg_.isReachable(index)) continue;
    undoTo(0);
    rewriteBlock(index, visit);
  }
  for (const Id phi : oldPhis_) replacements_.apply(m_, m_[phi]);
}

}  // namespace spirula::opt
