#include "passes/structurize/repair.h"

#include "ir/types.h"
#include "ir/views.h"

namespace spirula {

Id addSpillVariable(Module& m, Function& function, Id type) {
  const Id pointer = pointerType(m, type, StorageClass::Function);
  return function.variables.emplace_back(
      m.create(Op::Variable, pointer, {StorageClass::Function}, m[function.id].loc));
}

void DominanceRepair::run(Function& function) {
  const Cfg cfg(m_, function);
  const Dominators dominators(cfg);
  function_ = &function;
  dominators_ = &dominators;
  for (BlockIndex index = 0; index < cfg.size(); ++index) {
    for (const Id inst : function.blocks[index].insts) homes_[inst] = index + 1;
  }
  for (BlockIndex index = 0; index < cfg.size(); ++index) repairBlock(index);
  for (BlockIndex index = 0; index < cfg.size(); ++index) repairPhis(index, cfg);
  for (const Id value : spilled_) {
    const Id store = m_.create(Op::Store, {}, {values_[value].variable, value}, m_[value].loc);
    insertBeforeTerminator(homes_[value] - 1, {store});
  }
  spilled_.clear();
  dominators_ = nullptr;
}

bool DominanceRepair::isAvailable(Id value, BlockIndex block) const {
  const uint32_t home = homes_.get(value);
  return home == 0 || home == block + 1 || dominators_->dominates(home - 1, block);
}

bool DominanceRepair::mustRecompute(Id value) const {
  const Inst& inst = m_[value];
  const bool isShader = m_.addressingModel == AddressingModel::Logical ||
                        m_.addressingModel == AddressingModel::PhysicalStorageBuffer64;
  switch (m_.opOf(inst.type)) {
  case Op::TypeImage:
  case Op::TypeSampler:
  case Op::TypeSampledImage: return isShader;
  case Op::TypePointer:
  case Op::TypeUntypedPointerKHR:
    return isShader && storageOf(m_, inst.type) != StorageClass::PhysicalStorageBuffer;
  default: break;
  }
  // The target may have a narrow type only for a store to a buffer.
  const bool converts =
      inst.op == Op::UConvert || inst.op == Op::SConvert || inst.op == Op::FConvert;
  return converts && bitWidth(m_, inst.type) < 32 &&
         bitWidth(m_, m_.typeOf(view::Unary{inst}.value)) >= 32;
}

Id DominanceRepair::reload(Id value) {
  if (!values_[value].variable) {
    values_[value].variable = addSpillVariable(m_, *function_, m_.typeOf(value));
    spilled_.push_back(value);
  }
  return m_.create(Op::Load, m_.typeOf(value), {values_[value].variable}, m_[value].loc);
}

// Appends to `insts` whatever makes the value available in the block.
Id DominanceRepair::standInFor(Id value, BlockIndex block, std::vector<Id>& insts) {
  const auto known = [&](Id id) {
    if (isAvailable(id, block)) return id;
    const Id copy = values_.get(id).copy;
    return copy && homes_[copy] == block + 1 ? copy : Id{};
  };
  std::vector<Id> wanted{value};
  while (!wanted.empty()) {
    const Id next = wanted.back();
    if (known(next)) {
      wanted.pop_back();
      continue;
    }
    Id copy;
    if (mustRecompute(next)) {
      if (m_.opOf(next) == Op::Phi)
        fail(m_[next].loc, "a shader cannot choose between pointers here");
      m_.forEachId(m_[next], [&](Id operand) {
        if (!known(operand)) wanted.push_back(operand);
      });
      if (wanted.back() != next) continue;
      copy = m_.clone(next);
      m_.forEachIdOperand(m_[copy], [&](Operand& operand) { operand = known(operand.id()); });
    } else {
      copy = reload(next);
    }
    insts.push_back(copy);
    homes_[copy] = block + 1;
    values_[next].copy = copy;
  }
  return known(value);
}

void DominanceRepair::repairBlock(BlockIndex index) {
  std::vector<Id>& insts = function_->blocks[index].insts;
  scratch_.clear();
  for (const Id inst : insts) {
    if (m_.opOf(inst) != Op::Phi) {
      m_.forEachIdOperand(m_[inst], [&](Operand& operand) {
        if (!isAvailable(operand.id(), index)) operand = standInFor(operand.id(), index, scratch_);
      });
    }
    scratch_.push_back(inst);
  }
  if (scratch_.size() != insts.size()) insts = scratch_;
}

void DominanceRepair::repairPhis(BlockIndex index, const Cfg& cfg) {
  // By position, as a block that is its own predecessor grows meanwhile.
  const std::vector<Id>& insts = function_->blocks[index].insts;
  for (size_t at = 0; m_.opOf(insts[at]) == Op::Phi; ++at) {
    Inst& phi = m_[insts[at]];
    for (uint32_t operand = 0; operand < phi.size; operand += 2) {
      const BlockIndex source = cfg.indexOf(phi.id(operand + 1));
      if (isAvailable(phi.id(operand), source)) continue;
      scratch_.clear();
      phi.set(operand, standInFor(phi.id(operand), source, scratch_));
      insertBeforeTerminator(source, scratch_);
    }
  }
}

void DominanceRepair::insertBeforeTerminator(BlockIndex block, Ids insts) {
  std::vector<Id>& list = function_->blocks[block].insts;
  list.insert(list.end() - 1, insts.begin(), insts.end());
}

}  // namespace spirula
