#include "passes/legalize/math/loop_versions.h"

#include <algorithm>
#include <utility>

#include "ir/rewriter.h"

namespace spirula::legalize {

LoopVersions::Loop* LoopVersions::loopAt(BlockIndex index) {
  const BlockIndex header = nest_.loopOf(index);
  return header != kNoBlock && numbers_[header] != 0 ? &loops_[numbers_[header] - 1] : nullptr;
}

template <typename Visit>
void LoopVersions::forEachLaterUse(Visit visit) {
  for (BlockIndex index = 0; index < cfg_.size(); ++index) {
    const Loop* own = loopAt(index);
    for (const Id id : block(index).insts) {
      m_.forEachIdOperand(m_[id], [&](Operand& operand) {
        Loop* definer = definers_.get(operand.id());
        if (definer && definer != own) visit(*definer, operand);
      });
    }
  }
}

bool LoopVersions::plan(std::span<const BlockIndex> headers) {
  numbers_.assign(cfg_.size(), 0);
  loops_.resize(headers.size());
  for (uint32_t at = 0; at < headers.size(); ++at) {
    if (nest_.entryOf(headers[at]) == kNoBlock) return false;
    numbers_[headers[at]] = at + 1;
  }
  if (!findBlocks()) return false;
  bool areNumbers = true;
  forEachLaterUse([&](Loop& loop, Operand& use) {
    laterUses_.push_back(&use);
    const Id type = m_.typeOf(use.id());
    areNumbers &= isInt(m_, type) || isFloat(m_, type) || isBool(m_, type);
    if (joined_.contains(use.id())) return;
    joined_[use.id()] = m_.reserve(type);
    loop.results.push_back(use.id());
  });
  return areNumbers;
}

bool LoopVersions::findBlocks() {
  for (const BlockIndex index : cfg_.reversePostorder()) {
    const BlockIndex around = nest_.enclosing[index];
    if (nest_.isHeader(index) && around != kNoBlock && numbers_[around] != 0) return false;
    Loop* loop = loopAt(index);
    if (!loop) continue;
    loop->blocks.push_back(index);
    for (const Id id : block(index).insts) definers_[id] = loop;
    for (const BlockIndex target : cfg_.successors(index)) {
      if (loopAt(target) == loop) continue;
      if (std::exchange(loop->exitFrom, index) != kNoBlock) return false;
      loop->exitTo = target;
    }
  }
  return std::ranges::none_of(loops_, [](const Loop& loop) { return loop.exitTo == kNoBlock; });
}

void LoopVersions::apply(Id condition, FunctionRef<void(Id)> edit) {
  for (Operand* use : laterUses_) *use = joined_.get(use->id());
  b_.enter(function_);
  // One loop may lead straight into the next, which is then entered from its new last block.
  std::vector<BlockIndex> joins(cfg_.size(), kNoBlock);
  for (const BlockIndex index : cfg_.reversePostorder()) {
    if (numbers_[index] == 0) continue;
    const Loop& loop = *loopAt(index);
    const BlockIndex entry = nest_.entryOf(index);
    addVersion(loop, joins[entry] != kNoBlock ? joins[entry] : entry, condition, edit);
    joins[loop.exitFrom] = static_cast<BlockIndex>(b_.blockIndex());
  }
  sortBlocks(m_, function_);
}

void LoopVersions::addVersion(const Loop& loop, BlockIndex entry, Id condition,
                              FunctionRef<void(Id)> edit) {
  const Id header = block(loop.blocks[0]).label, exit = block(loop.exitTo).label;
  const Id before = block(entry).label, last = block(loop.exitFrom).label;
  b_.loc = m_[header].loc;
  const Id fork = b_.newLabel(), join = b_.newLabel();
  redirect(m_[block(entry).terminator()], header, fork);
  redirect(m_[block(loop.exitFrom).terminator()], exit, join);
  renamePredecessors(m_, block(loop.blocks[0]),
                     [&](Id each) { return each == before ? fork : each; });
  renamePredecessors(m_, block(loop.exitTo), [&](Id each) { return each == last ? join : each; });

  std::vector<Block> blocks;
  blocks.reserve(loop.blocks.size());
  for (const BlockIndex index : loop.blocks) blocks.push_back(block(index));
  IdHashMap<Id> copies;
  for (Block& copy : copyBlocks(m_, std::move(blocks), copies)) {
    std::ranges::for_each(copy.insts, edit);
    function_.blocks.push_back(std::move(copy));
  }

  b_.startBlock(fork);
  b_.branchIf(condition, copies.get(header), header);
  b_.startBlock(join);
  for (const Id result : loop.results) {
    const Id phi = b_.append(joined_.get(result));
    m_.define(phi, Op::Phi, m_.typeOf(result),
              {copies.get(result), copies.get(last), result, last});
    m_[phi].loc = m_[result].loc;
  }
  b_.branch(exit);
}

}  // namespace spirula::legalize
