#include "ir/rewriter.h"

namespace spirula {
namespace {

template <typename Pointer>
IdHashMap<Pointer> indexById(auto& functions) {
  IdHashMap<Pointer> index(functions.size());
  for (auto& function : functions) index[function.id] = &function;
  return index;
}

}  // namespace

IdHashMap<Function*> indexFunctions(Module& m) { return indexById<Function*>(m.functions); }

IdHashMap<const Function*> indexFunctions(const Module& m) {
  return indexById<const Function*>(m.functions);
}

void Replacements::add(Id old, Id replacement) {
  replacement = resolve(replacement);
  if (old == replacement) return;
  next_[old] = replacement;
  ++count_;
}

Id Replacements::followChain(Id id) {
  Id last = next_.get(id);
  while (const Id next = next_.get(last)) last = next;
  while (id != last) id = std::exchange(next_[id], last);
  return last;
}

void Replacements::apply(Module& m, Function& function) {
  if (empty()) return;
  // Few operands change, and a store to each would dirty all their cache lines.
  forEachInst(function, [&](Id id) __attribute__((always_inline)) {
    if (m.unionOverIds(m[id], [&](Id operand) { return next_.get(operand).raw; }) != 0)
      apply(m, m[id]);
  });
}

void Rewriter::rewrite(Function& function, FunctionRef<Id(Id)> visit) {
  rewrite(function, [](Id) { return true; }, visit);
}

void Rewriter::forEachBlock(Function& function, FunctionRef<void(std::vector<Id>&)> change) {
  std::vector<Block> old = std::exchange(function.blocks, {});
  function.blocks.reserve(old.size());
  enter(function);
  IdHashMap<Id> lastPieces;
  std::vector<Id> pending;
  for (Block& original : old) {
    startBlock(original.label);
    const size_t first = blockIndex();
    block().loopHint = original.loopHint;
    block().insts = std::move(original.insts);
    change(pending);
    const bool isLoopHeader = original.merge && m.opOf(original.merge) == Op::LoopMerge;
    (isLoopHeader ? function.blocks[first] : block()).merge = original.merge;
    if (currentLabel() != original.label) lastPieces[original.label] = currentLabel();
  }

  if (!lastPieces.empty()) {
    // Phis in new blocks already name the right pieces.
    auto next = old.begin();
    for (const Block& piece : function.blocks) {
      if (next == old.end() || piece.label != next->label) continue;
      renamePredecessors(m, piece, [&](Id label) {
        const Id* last = lastPieces.find(label);
        return last != nullptr ? *last : label;
      });
      ++next;
    }
  }
  if (patchesAll_ || replacedIn_ == function.id) replacements_.apply(m, function);
}

}  // namespace spirula
