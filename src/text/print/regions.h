// Which of a function's selections and loops can be MLIR regions.
//
// A region is left only through its last block, and its values only as its results. So a construct
// fits unless a branch leaves it for anywhere but its own merge block, as a `break` inside an `if`
// does. One that does not fit stays flat in the region around it.
#pragma once

#include "analysis/dominators.h"
#include "text/print/locals.h"

namespace spirula::text {

struct Construct {
  BlockIndex header = 0;
  BlockIndex merge = kNoBlock;
  BlockIndex continueTarget = kNoBlock;  // Only a loop has one.
  uint32_t parent = 0;
  uint32_t depth = 0;
  bool fits = true;

  // The blocks that have a label in the region are a list, without the merge block. A selection's
  // header has none: it goes on from the text before the region, as its merge block does after it.
  BlockIndex firstBlock = kNoBlock;  // See `Regions::after`.
  // Values of the region that are used after it.
  std::vector<Id> yields{};

  BlockIndex entry = kNoBlock;  // The one block outside a loop that branches to its header,
  BlockIndex latch = kNoBlock;  // and the one inside.

  bool isLoop() const { return continueTarget != kNoBlock; }
};

class Regions {
 public:
  // Needs: `locals` has entered the function.
  Regions(const Module& m, const Function& function, const Locals& locals);

  const Construct& body() const { return constructs_[0]; }
  BlockIndex after(BlockIndex block) const { return facts_[block].next; }
  // The region that holds the block's terminator as its first block, if there is one.
  const Construct* openedBy(BlockIndex block) const {
    const BlockFacts& facts = facts_[block];
    if (facts.enters != 0) return &constructs_[facts.enters];
    const Construct& headed = constructs_[facts.heads];
    return facts.heads != 0 && headed.fits && !headed.isLoop() ? &headed : nullptr;
  }
  // Whether the block's merge instruction is one that no region stands for.
  bool hasFlatMerge(BlockIndex block) const {
    const uint32_t headed = facts_[block].heads;
    return function_.blocks[block].merge && (headed == 0 || !constructs_[headed].fits);
  }

 private:
  struct BlockFacts {
    uint32_t owner = 0;          // The innermost construct around the block's instructions.
    uint32_t heads = 0;          // The construct of which it is the header,
    uint32_t merges = 0;         // or the merge block,
    uint32_t enters = 0;         // or the loop to which it leads.
    BlockIndex next = kNoBlock;  // In its region.
    bool isReached = false;      // By branches alone.
  };
  struct Escape {
    Id value;
    BlockIndex use;
  };

  void findConstructs(const Dominators& dominators);
  void addConstruct(BlockIndex header, const Dominators& dominators);
  void checkEdge(BlockIndex from, BlockIndex to, const Dominators& dominators);
  bool contains(uint32_t construct, BlockIndex block, const Dominators& dominators) const;
  void findReached();
  std::vector<Escape> findEscapes(const Dominators& dominators) const;
  void checkUnreachable(const std::vector<Escape>& escapes, const Dominators& dominators);
  bool loopFits(uint32_t index) const;
  uint32_t fittingAround(uint32_t construct) const;
  void addYields(const std::vector<Escape>& escapes, const Dominators& dominators);
  void listBlocks();

  const Module& m_;
  const Function& function_;
  const Locals& locals_;
  std::vector<Construct> constructs_;  // The function's body first, and each after its parent.
  std::vector<BlockFacts> facts_;
};

}  // namespace spirula::text
