// Turns reads and writes of slots into SSA values, with phis at iterated dominance frontiers.
#pragma once

#include "analysis/dominators.h"
#include "ir/rewriter.h"

namespace spirula::opt {

// For one function. First add the slots and note every access, in the order of the function's
// instructions. Then `rewrite`. Some of the phis may be unused.
class SsaBuilder {
 public:
  using Slot = uint32_t;

  // `builder` has entered the function.
  SsaBuilder(Builder& builder, Replacements& replacements);

  Slot addSlot(Id type);
  Id typeOf(Slot slot) const { return slots_[slot].type; }
  void noteRead(Slot slot, BlockIndex block);
  void noteWrite(Slot slot, BlockIndex block);

  // Visits each instruction after those that dominate it, with its operands up to date and the
  // builder in its place. `visit` may emit straight-line code, and returns what a `Rewriter`'s
  // does.
  void rewrite(FunctionRef<Id(Id)> visit);
  // For `visit` or, to give a slot its first value, before `rewrite`.
  Id read(Slot slot);
  void write(Slot slot, Id value);

 private:
  // Lists of numbers, one list for each key.
  class Lists {
   public:
    void add(uint32_t key, uint32_t value);
    bool newestIs(uint32_t key, uint32_t value) const;
    template <typename Visit>
    void forEach(uint32_t key, Visit visit) const;

   private:
    struct Item {
      uint32_t value, next;
    };
    std::vector<uint32_t> heads_;
    std::vector<Item> items_{Item{}};
  };

  struct SlotState {
    Id type;
    Id value{};
    bool crossesBlocks = false;
    // A block that writes it before all other accesses. Its value does not matter outside of what
    // that block dominates.
    BlockIndex scope = 0;
    bool isAccessed = false;
  };
  struct Phi {
    Slot slot;
    Id inst;
  };
  struct Overwritten {
    Slot slot;
    Id value;
  };

  void noteScope(Slot slot, BlockIndex block, bool isWrite);
  Lists findFrontiers() const;
  void placePhis();
  void rewriteBlock(BlockIndex index, FunctionRef<Id(Id)> visit);

  Builder& builder_;
  Module& m_;
  Replacements& replacements_;
  Cfg cfg_;
  Dominators dominators_;
  std::vector<SlotState> slots_;
  Lists writers_;  // By slot: blocks.
  Lists phisIn_;   // By block: indices into `phis_`.
  std::vector<Phi> phis_;
  std::vector<uint32_t> edgesSeen_;  // By block.
  std::vector<Overwritten> undo_;
  std::vector<Id> oldPhis_, oldInsts_;
};

}  // namespace spirula::opt
