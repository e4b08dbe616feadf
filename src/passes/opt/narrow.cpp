#include "passes/opt/narrow.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "analysis/effects.h"
#include "ir/constants.h"
#include "ir/types.h"

namespace spirula::opt {
namespace {

bool isCast(Op op) { return op == Op::UConvert || op == Op::SConvert; }

}  // namespace

bool Narrower::isWideInteger(Id type) const {
  return type && m_.opOf(type) == Op::TypeInt && m_[type].word(0) == 64;
}

// The low half of its result depends on the low halves of its operands alone.
bool Narrower::isCandidate(const Inst& inst) const {
  if (!isWideInteger(inst.type)) return false;
  switch (inst.op) {
  case Op::IAdd:
  case Op::ISub:
  case Op::IMul:
  case Op::SNegate:
  case Op::Not:
  case Op::BitwiseAnd:
  case Op::BitwiseOr:
  case Op::BitwiseXor:
  case Op::Select:
  case Op::Phi: return true;
  case Op::ShiftLeftLogical: return constantBits(m_, inst.id(1)).value_or(32) < 32;
  default: return false;
  }
}

bool Narrower::isTruncation(const Inst& inst) const {
  return isCast(inst.op) && bitWidth(m_, inst.type) <= 32 && !hasBindingDecoration(m_, inst);
}

void Narrower::demandOperands(const Inst& inst) {
  m_.forEachId(inst, [&](Id operand) {
    if (std::exchange(states_[operand], State::Wide) == State::Narrow) demanded_.push_back(operand);
  });
}

// Appends a truncation to `insts` if one is needed.
Id Narrower::lowHalf(Id value, const Inst& user, std::vector<Id>& insts) {
  if (states_.get(value) == State::Narrow || !isWideInteger(m_.typeOf(value))) return value;
  if (m_.opOf(value) == Op::Undef) return undefValue(m_, narrowType_);
  const Id cast = m_.create(Op::UConvert, narrowType_, {value}, user.loc);
  m_[cast].line = user.line;
  insts.push_back(cast);
  return cast;
}

// Going backwards, only a phi's operand can turn out to be needed in full after it was seen.
void Narrower::findNarrow(Function& function) {
  for (size_t index = function.blocks.size(); index-- > 0;) {
    Block& block = function.blocks[index];
    bool mayChange = false;
    for (const Id id : std::views::reverse(block.insts)) {
      const Inst& inst = m_[id];
      if (isCandidate(inst) && states_.get(id) != State::Wide) {
        states_[id] = State::Narrow;
        if (inst.op == Op::Phi) phis_.push_back(id);
        mayChange = true;
      } else if (isTruncation(inst)) {
        mayChange = true;
      } else {
        demandOperands(inst);
      }
    }
    if (mayChange) blocks_.push_back(&block);
  }
  while (!demanded_.empty()) {
    const Id inst = demanded_.back();
    demanded_.pop_back();
    demandOperands(m_[inst]);
  }
}

void Narrower::run(Function& function) {
  phis_.clear();
  blocks_.clear();
  findNarrow(function);
  narrowType_ = intType(m_, 32);
  for (Block* block : std::views::reverse(blocks_)) narrowBlock(*block);
  narrowPhis(function);
}

void Narrower::narrowBlock(Block& block) {
  scratch_.clear();
  for (const Id id : block.insts) {
    Inst& inst = m_[id];
    if (states_.get(id) == State::Narrow) {
      inst.type = narrowType_;
      inst.annotations = {};  // What could not wrap before may do so now.
      if (inst.op != Op::Phi) {
        m_.forEachIdOperand(inst,
                            [&](Operand& each) { each = lowHalf(each.id(), inst, scratch_); });
      }
    } else if (isCast(inst.op) && inst.type == narrowType_ &&
               states_.get(inst.id(0)) == State::Narrow) {
      m_.define(id, Op::CopyObject, narrowType_, {inst.id(0)});
    }
    scratch_.push_back(id);
  }
  block.insts = scratch_;
}

void Narrower::narrowPhis(Function& function) {
  std::erase_if(phis_, [&](Id id) { return states_.get(id) != State::Narrow; });
  if (phis_.empty()) return;
  IdHashMap<Block*> blocks(function.blocks.size());
  for (Block& block : function.blocks) blocks[block.label] = &block;
  for (const Id id : phis_) {
    Inst& phi = m_[id];
    for (uint32_t index = 0; index < phi.size; index += 2) {
      if (states_.get(phi.id(index)) == State::Narrow) continue;
      std::vector<Id>& insts = blocks.get(phi.id(index + 1))->insts;
      const Id terminator = insts.back();
      insts.pop_back();
      phi.set(index, lowHalf(phi.id(index), phi, insts));
      insts.push_back(terminator);
    }
  }
}

}  // namespace spirula::opt
