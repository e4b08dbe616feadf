// The rules that all instructions share: each id has the right role, and each value is defined
// before, and dominates, its uses.
#pragma once

#include <vector>

#include "verify/flow.h"
#include "verify/precedents.h"
#include "verify/verify.h"

namespace spirula::verifier {

class Walker {
 public:
  Walker(Context& c, Merges merges) : c_(c), m_(c.m), merges_(merges), precedents_(c.m) {}

  // In this order.
  void checkGlobals();
  void checkFunctionHeaders();
  // Those of `Module::functions` from `first` up to `end`.
  void checkFunctions(size_t first, size_t end);
  void checkTrailer();

 private:
  struct Phi {
    Id id;
    BlockIndex block;
  };

  // Runs `check`, and gives the instruction the role Faulty if it complains.
  template <typename Check>
  void guard(Id id, Check check);
  void checkGlobal(Id id);
  void checkFunction(const Function& function);
  void checkBlocks(const Function& function);
  void checkBlock(const Block& block);
  size_t checkOpening(const Block& block);
  void checkMerge(const Block& block);
  [[gnu::always_inline]] inline bool followsPrecedent(Id id, const Inst& inst);
  void setPrecedent(Id id, const Inst& inst);
  void checkInBlock(Id id, const Inst& inst);
  void checkInstruction(Id id) { checkInstruction(id, m_[id], spec::of(m_.opOf(id))); }
  void checkInstruction(Id id, const Inst& inst, const spec::OpSpec& op);
  // These return the traits of the result, and of the operands.
  [[gnu::always_inline]] inline uint16_t define(Id id, const Inst& inst);
  [[gnu::always_inline]] inline uint16_t checkOperands(const Inst& inst, const spec::OpSpec& op);
  void checkDebugOperands(const Inst& inst) const;
  void checkSpecialUse(Id value, const Definition& definition) const;
  void checkOtherOperand(const Inst& inst, const spec::OpSpec& op, Id operand) const;
  void checkAvailable(const Definition& definition, uint32_t block) const;
  void checkSpecialValues(const Inst& inst, const spec::OpSpec& op) const;
  void checkPhi(view::Phi phi, BlockIndex block);

  Context& c_;
  const Module& m_;
  Merges merges_;
  Precedents precedents_;
  Flow flow_;
  // By `Definition::block`. The module's holds every place, and those of other functions none.
  std::vector<Subtree> subtrees_{{0, ~0U}};
  uint32_t place_ = 0;  // Of the block at hand, in its function's dominator tree.
  uint32_t block_ = 0;  // As `Definition::block` counts.
  // The functions that the binary form has begun by now are those with a lower turn than this.
  size_t nextTurn_ = 0;
  bool hasFaultyBranch_ = false;
  std::vector<Phi> phis_;    // They wait until the whole function has been seen.
  std::vector<Id> lastPhi_;  // For each block, the last phi that it still owed a value.
};

}  // namespace spirula::verifier
