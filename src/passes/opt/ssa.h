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

  // Forgets all slots, for another round on a function whose graph has not changed.
  void restart();

  Slot addSlot(Id type);
  Id typeOf(Slot slot) const { return slots_[slot].type; }
  void noteRead(Slot slot, BlockIndex block);
  void noteWrite(Slot slot, BlockIndex block);

  // Many variables that meet at a large join would need phis of quadratic size. A caller that can
  // leave a variable in memory offers each in turn, by the end of its slots. Unless `isForced`, one
  // that costs far more than its accesses is refused once a reserve is spent.
  bool admitUpTo(Slot end, bool isForced = false);

  // Visits each instruction but phis and arithmetic, after those that dominate it, with its
  // operands up to date and the builder in its place. `visit` may emit straight-line code, and
  // returns what a `Rewriter`'s does.
  void rewrite(FunctionRef<Id(Id)> visit);
  // For `visit` or, to give a slot its first value, before `rewrite`.
  Id read(Slot slot);
  void write(Slot slot, Id value);

 private:
  // Lists of numbers, one list for each key.
  class Lists {
   public:
    void add(uint32_t key, uint32_t value);
    void clear();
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
    // In reverse postorder, the last block that reads what another wrote. kNoBlock if none does.
    uint32_t lastRead = kNoBlock;
    // A block that writes it before all other accesses. Its value does not matter outside of what
    // that block dominates.
    BlockIndex scope = 0;
    uint32_t accessCount = 0;
  };
  struct Phi {
    Slot slot;
    Id inst;
  };
  struct Join {
    Slot slot;
    BlockIndex block;
  };
  struct Overwritten {
    Slot slot;
    Id value;
  };

  void noteScope(Slot slot, BlockIndex block, bool isWrite);
  void studyGraph();
  bool findFrontiers();
  bool findJoins(Slot slot, int64_t& budget);
  void addPhi(Join join);
  void undoTo(size_t size);
  void rewriteBlock(BlockIndex index, FunctionRef<Id(Id)> visit);

  Builder& builder_;
  Module& m_;
  Replacements& replacements_;
  Cfg cfg_;
  Dominators dominators_;
  std::vector<SlotState> slots_;
  Lists writers_;  // By slot: blocks.
  // By block. Deep nests of loops have frontiers of quadratic size, and get a phi at every join.
  Lists frontiers_;
  bool hasFrontiers_ = false;
  std::vector<uint32_t> earliestReached_;  // By block: the least reverse postorder that it reaches.
  std::vector<Slot> lastJoined_;           // By block.
  std::vector<Join> joins_;                // Of the variable at hand.
  std::vector<BlockIndex> work_;
  std::vector<Operand> operands_;
  int64_t reserve_ = 0;
  Slot undecided_ = 0;
  Lists phisIn_;  // By block: indices into `phis_`.
  std::vector<Phi> phis_;
  std::vector<uint32_t> edgesSeen_;  // By block.
  std::vector<Overwritten> undo_;
  std::vector<Id> oldPhis_, oldInsts_;
};

}  // namespace spirula::opt
