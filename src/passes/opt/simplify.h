// One walk down the dominator tree that folds instructions and branches, shares equal values and
// forwards loads, followed by a tidying of the graph. It leaves dead code behind.
#pragma once

#include "analysis/dominators.h"
#include "ir/rewriter.h"
#include "passes/context.h"
#include "passes/opt/fold.h"
#include "passes/opt/promote.h"
#include "passes/opt/value_table.h"

namespace spirula::opt {

// Make one for a pass.
class Simplifier {
 public:
  // `sharesLoads` needs memory whose volatility shows in each access, not in a decoration.
  Simplifier(Module& m, const FoldOptions& options, bool sharesLoads)
      : m_(m),
        folder_(m, options, emit_),
        values_(m),
        sharesLoads_(sharesLoads),
        notes_(m.bound() + m.bound() / 8) {}
  Simplifier(const Simplifier&) = delete;
  Simplifier& operator=(const Simplifier&) = delete;
  ~Simplifier() = default;

  // Needs: every block is reachable, or is as `removeUnreachable` leaves it.
  void run(Function& function);

 private:
  struct BlockState {
    bool isDead = false;
    Id onlyTarget;             // If its branch was folded.
    uint32_t memoryAtEnd = 0;  // See `memory_`.
    uint32_t valuesAtEnd = 0;
  };
  struct Emit {
    Simplifier* owner;
    Id operator()(Op op, Id type, Operands operands) const {
      return owner->emit(op, type, operands);
    }
  };

  using Rank = ValueTable::Rank;
  static constexpr uint32_t kReplaced = 1U << 31;

  void giveRank(Id value) { notes_[value] = ++lastRank_; }
  Rank resolveOperands(Inst& inst);
  bool isLiveEdge(BlockIndex from) const;
  bool enterBlock();
  void simplifyBlock();
  Id simplify(Id id, Inst& inst);
  Id simplifyPhi(Id id);
  Id simplifyAccess(Id id, const Inst& inst);
  Id emit(Op op, Id type, Operands operands);
  Id knownTarget(const Inst& terminator) const;
  void simplifyBranch(Block& block);
  bool hasConditionalJumpTo(Id label) const;

  Module& m_;
  Emit emit_{this};
  Folder folder_;
  ValueTable values_;
  bool sharesLoads_;
  IdMap<uint32_t> notes_;  // By value: its rank, or `kReplaced` and what stands for it.
  Replacements labels_;

  Function* function_ = nullptr;
  const Cfg* cfg_ = nullptr;
  const Dominators* dominators_ = nullptr;
  std::vector<BlockState> states_;
  std::vector<Id> phis_, kept_, emitted_;
  bool hasMerges_ = false;
  bool foldedBranch_ = false;
  Rank lastRank_ = 0;

  BlockIndex block_ = 0;
  const Inst* current_ = nullptr;
  unsigned emitDepth_ = 0;
  // Names the state of memory: it changes at each possible write, and at each join.
  uint32_t memory_ = 0, lastMemory_ = 0;
};

// Simplifies a function and drops its dead code. In pre-legal IR, it then promotes the variables
// that this has set free. Make one for a pass; it costs nothing until it is used.
class Cleanup {
 public:
  enum class Stage : uint8_t { PreLegal, Legal };

  Cleanup(Module& m, const PassContext& context, Stage stage)
      : m_(m), context_(context), stage_(stage), deadCode_(m) {}

  void run(Function& function);
  // For a function that has nothing to fold.
  void dropDeadCode(Function& function) { deadCode_.run(function); }
  // Needs: one of those has seen every function.
  void removeGlobals() { deadCode_.removeGlobals(); }

 private:
  Module& m_;
  const PassContext& context_;
  Stage stage_;
  DeadCode deadCode_;
  std::optional<Simplifier> simplifier_;
  std::optional<Promoter> promoter_;
};

// The passes, which drop the dead code too. No float result changes, and no barrier or group
// operation moves. Where an optimising compiler made a function, and it has hardly changed since,
// only its dead code goes.

// For pre-legal IR. It promotes the variables that folding sets free. Unless it may spare a shader
// the emulation of integers, it takes only the functions that have variables, and leaves the rest
// to `simplifyLegal`.
void simplify(Module& m, const PassContext& context);
// For legal IR, to which it adds no type or operation that the target lacks. It takes all functions
// of a shader.
void simplifyLegal(Module& m, const PassContext& context);

}  // namespace spirula::opt
