// Gives innermost loops a second version, which runs in their place if a condition holds.
#pragma once

#include "analysis/natural_loops.h"
#include "ir/builder.h"
#include "passes/opt/copy_blocks.h"

namespace spirula::legalize {

using opt::copyBlocks;

// For one function, without merges.
class LoopVersions {
 public:
  LoopVersions(Module& m, Function& function, const Cfg& cfg, const NaturalLoops& nest)
      : b_(m), m_(m), function_(function), cfg_(cfg), nest_(nest) {}

  // Changes nothing. False unless each of the loops is innermost, has one edge in and one out, and
  // hands only numbers to the code after it.
  bool plan(std::span<const BlockIndex> headers);
  // `edit` gets each instruction of the second versions. Needs: the condition dominates the loops.
  void apply(Id condition, FunctionRef<void(Id)> edit);

 private:
  struct Loop {
    std::vector<BlockIndex> blocks;  // The header first.
    BlockIndex exitFrom = kNoBlock, exitTo = kNoBlock;
    std::vector<Id> results;
  };

  Block& block(BlockIndex index) const { return function_.blocks[index]; }
  Loop* loopAt(BlockIndex index);
  bool findBlocks();
  template <typename Visit>
  void forEachLaterUse(Visit visit);
  void addVersion(const Loop& loop, BlockIndex entry, Id condition, FunctionRef<void(Id)> edit);

  Builder b_;
  Module& m_;
  Function& function_;
  const Cfg& cfg_;
  const NaturalLoops& nest_;
  std::vector<Loop> loops_;
  std::vector<uint32_t> numbers_;  // By header: its place in `loops_`, from 1.
  IdHashMap<Loop*> definers_;
  IdHashMap<Id> joined_;             // By result: the phi that stands for it after both versions.
  std::vector<Operand*> laterUses_;  // Of the loops' values, outside their loops.
};

}  // namespace spirula::legalize
