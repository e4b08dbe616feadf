// Changing functions without use lists: note what replaces what, then patch all operands at once.
#pragma once

#include "ir/builder.h"
#include "ir/id_map.h"
#include "ir/opcode_mask.h"

namespace spirula {

// How many instructions its blocks have.
inline size_t sizeOf(const Function& function) {
  size_t size = 0;
  for (const Block& block : function.blocks) size += block.insts.size();
  return size;
}

// Calls `visit(Id)` for the variables, and each block's instructions and merge.
template <typename Visit>
void forEachInst(const Function& function, Visit visit) {
  for (const Id variable : function.variables) visit(variable);
  for (const Block& block : function.blocks) {
    for (const Id inst : block.insts) visit(inst);
    if (block.merge) visit(block.merge);
  }
}

// The same with `visit(Id, const Inst&)`.
template <typename Visit>
void forEachInst(const Module& m, const Function& function, Visit visit) {
  for (const Id variable : function.variables) visit(variable, m[variable]);
  for (const Block& block : function.blocks) {
    for (const Id inst : block.insts) visit(inst, m[inst]);
    if (block.merge) visit(block.merge, m[block.merge]);
  }
}

// The same for those of the blocks' instructions that have one opcode.
template <typename Visit>
void forEachInstOf(Op op, const Module& m, const Function& function, Visit visit) {
  for (const Block& block : function.blocks) {
    for (const Id inst : block.insts) {
      if (m.opOf(inst) == op) [[unlikely]]
        visit(inst, m[inst]);
    }
  }
}

// Calls `visit(Id, const Inst&)` for those of the blocks' instructions for which `wants(Id)` holds.
// It gathers them first, without a branch on each, which pays if they are many and `wants` has no
// branch either. So `wants` must not depend on the visits.
template <typename Wants, typename Visit>
void forEachWanted(const Module& m, const Function& function, Wants wants, Visit visit) {
  constexpr size_t kBatchSize = 256;
  uint32_t wanted[kBatchSize];
  size_t count = 0;
  const auto visitBatch = [&](size_t size) {
    for (const uint32_t raw : std::span(wanted, size)) visit(Id{raw}, m[Id{raw}]);
  };
  for (const Block& block : function.blocks) {
    for (const Id id : block.insts) {
      wanted[count] = id.raw;
      count += static_cast<size_t>(wants(id));
      if (count == kBatchSize) [[unlikely]]
        visitBatch(std::exchange(count, 0));
    }
  }
  visitBatch(count);
}

// Changes each predecessor that a phi of the block names to `newLabel(Id)`, and nothing else.
template <typename NewLabel>
void renamePredecessors(Module& m, const Block& block, NewLabel newLabel) {
  for (const Id id : block.insts) {
    Inst& phi = m[id];
    if (phi.op != Op::Phi) return;
    for (uint32_t index = 1; index < phi.size; index += 2) phi.set(index, newLabel(phi.id(index)));
  }
}

IdHashMap<Function*> indexFunctions(Module& m);
IdHashMap<const Function*> indexFunctions(const Module& m);

// Make one for a pass, not for each function.
class Replacements {
 public:
  void add(Id old, Id replacement);
  // What stands for `id` now, following chains; `id` itself if nothing replaced it.
  Id resolve(Id id) { return next_.get(id) ? followChain(id) : id; }
  [[gnu::always_inline]] void apply(Module& m, Inst& inst) {
    m.forEachIdOperand(inst, [&](Operand& operand) { operand = resolve(operand.id()); });
  }
  void apply(Module& m, Function& function);
  bool empty() const { return count_ == 0; }
  size_t size() const { return count_; }

 private:
  Id followChain(Id id);

  IdMap<Id> next_;
  size_t count_ = 0;
};

// Rebuilds functions instruction by instruction. Make one for a pass.
//
// `visit` gets each instruction of each block in order, with the builder standing in its place and
// set to its location. It may emit anything, control flow included, and returns:
//  - the instruction itself, changed or not, to keep it after what was emitted;
//  - another value, which replaces it in all uses;
//  - none, to drop it.
// Operands are patched when the function is finished, so `visit` sees the old ones with their old
// types, and what it emits may use old ids. `resolve` gives the replacement so far.
// When a block is split, the phis of its successors follow.
class Rewriter : public Builder {
 public:
  using Builder::Builder;

  void rewrite(Function& function, FunctionRef<Id(Id)> visit);
  // Keeps the instructions for which `wants(Id)` is false, without a visit.
  template <typename Wants>
  void rewrite(Function& function, Wants wants, FunctionRef<Id(Id)> visit) {
    forEachBlock(function, [&](std::vector<Id>& pending) {
      std::vector<Id>& insts = block().insts;
      const auto first = std::find_if(insts.begin(), insts.end(), wants);
      if (first == insts.end()) return;
      // The block keeps its storage, so a pass that changes little allocates little.
      pending.assign(first, insts.end());
      insts.erase(first, insts.end());
      for (const Id& id : pending) {
        if (&id != pending.data() && !wants(id)) {
          append(id);
          continue;
        }
        loc = m[id].loc;
        line = m[id].line;
        place(id, visit(id));
      }
    });
  }
  // Also for parameters, variables and constants; it holds in every function rewritten from now on.
  void replace(Id old, Id replacement) {
    replacements_.add(old, replacement);
    patchesAll_ = true;
  }
  Id resolve(Id id) { return replacements_.resolve(id); }

 protected:
  // Does with an instruction of the function at hand what a visit's `result` asks for.
  void place(Id inst, Id result) {
    if (result == inst) {
      append(inst);
    } else if (result) {
      replacements_.add(inst, result);
      replacedIn_ = function().id;
    }
  }

 private:
  // Stands at the end of each block in turn, which `change` may split. That gets a spare list.
  void forEachBlock(Function& function, FunctionRef<void(std::vector<Id>&)> change);

  Replacements replacements_;
  Id replacedIn_;            // The latest such function. No other has operands to patch,
  bool patchesAll_ = false;  // unless `replace` was called.
};

}  // namespace spirula
