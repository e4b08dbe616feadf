#include "passes/opt/ssa.h"

namespace spirula::opt {

void SsaBuilder::Lists::add(uint32_t key, uint32_t value) {
  if (key >= heads_.size()) heads_.resize(2 * size_t{key} + 16);
  items_.push_back({value, heads_[key]});
  heads_[key] = static_cast<uint32_t>(items_.size() - 1);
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
      dominators_(cfg_),
      edgesSeen_(cfg_.size()) {}

SsaBuilder::Slot SsaBuilder::addSlot(Id type) {
  slots_.push_back({type});
  return static_cast<Slot>(slots_.size() - 1);
}

void SsaBuilder::noteScope(Slot slot, BlockIndex block, bool isWrite) {
  SlotState& state = slots_[slot];
  if (!std::exchange(state.isAccessed, true) && isWrite) state.scope = block;
  if (!dominators_.dominates(state.scope, block)) state.scope = 0;
}

void SsaBuilder::noteRead(Slot slot, BlockIndex block) {
  noteScope(slot, block, false);
  if (!writers_.newestIs(slot, block)) slots_[slot].crossesBlocks = true;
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

SsaBuilder::Lists SsaBuilder::findFrontiers() const {
  Lists frontiers;
  for (const BlockIndex join : cfg_.reversePostorder()) {
    for (BlockIndex block : cfg_.predecessors(join)) {
      if (!cfg_.isReachable(block)) continue;
      while (block != dominators_.parent(join) && !frontiers.newestIs(block, join)) {
        frontiers.add(block, join);
        block = dominators_.parent(block);
      }
    }
  }
  return frontiers;
}

void SsaBuilder::placePhis() {
  const Lists frontiers = findFrontiers();
  std::vector<Slot> lastPhi(cfg_.size(), ~0U);
  std::vector<BlockIndex> work;
  std::vector<Operand> incoming;
  for (Slot slot = 0; slot < slots_.size(); ++slot) {
    if (!slots_[slot].crossesBlocks) continue;
    const Id type = slots_[slot].type;
    const BlockIndex scope = slots_[slot].scope;
    writers_.forEach(slot, [&](BlockIndex block) { work.push_back(block); });
    while (!work.empty()) {
      const BlockIndex block = work.back();
      work.pop_back();
      frontiers.forEach(block, [&](BlockIndex join) {
        if (join == scope || !dominators_.dominates(scope, join)) return;
        if (std::exchange(lastPhi[join], slot) == slot) return;
        incoming.assign(2 * cfg_.predecessors(join).size(), type);  // Filled in later.
        const Loc loc = m_[builder_.function().blocks[join].insts[0]].loc;
        phisIn_.add(join, static_cast<uint32_t>(phis_.size()));
        phis_.push_back({slot, m_.create(Op::Phi, type, incoming, loc)});
        work.push_back(join);
      });
    }
  }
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
  placePhis();
  std::vector<size_t> undoSizeAfter(cfg_.size());
  for (const BlockIndex index : dominators_.preorder()) {
    if (index != 0) {
      for (; undo_.size() > undoSizeAfter[dominators_.parent(index)]; undo_.pop_back()) {
        slots_[undo_.back().slot].value = undo_.back().value;
      }
    }
    rewriteBlock(index, visit);
    undoSizeAfter[index] = undo_.size();
  }
  // An unreachable continue target still has an edge to its header.
  for (BlockIndex index = 0; index < cfg_.size(); ++index) {
    if (cfg_.isReachable(index)) continue;
    for (SlotState& slot : slots_) slot.value = {};
    rewriteBlock(index, visit);
  }
  for (const Id phi : oldPhis_) replacements_.apply(m_, m_[phi]);
}

}  // namespace spirula::opt
