#include "passes/structurize/flatten_loops.h"

#include <algorithm>

#include "ir/rewriter.h"

namespace spirula {
namespace {

// For each header at the limit or deeper, the header of its loop at the limit. Empty if there are
// no deeper ones.
std::vector<BlockIndex> findDeepHeaders(const LoopForest& loops) {
  const size_t size = loops.enclosing.size();
  if (size - std::ranges::count(loops.backEdgeCount, 0U) <= kMaxLoopDepth) return {};
  std::vector<uint32_t> depths(size);
  std::vector<BlockIndex> roots(size, kNoBlock);
  std::vector<BlockIndex> path;
  bool isTooDeep = false;
  for (BlockIndex block = 0; block < size; ++block) {
    for (BlockIndex at = loops.loopOf(block); at != kNoBlock && depths[at] == 0;) {
      path.push_back(std::exchange(at, loops.enclosing[at]));
    }
    for (; !path.empty(); path.pop_back()) {
      const BlockIndex header = path.back();
      const BlockIndex outer = loops.enclosing[header];
      depths[header] = outer == kNoBlock ? 1 : depths[outer] + 1;
      if (depths[header] == kMaxLoopDepth) roots[header] = header;
      if (depths[header] > kMaxLoopDepth) roots[header] = roots[outer];
      isTooDeep |= depths[header] > kMaxLoopDepth;
    }
  }
  return isTooDeep ? roots : std::vector<BlockIndex>{};
}

// A block that each header goes to after its phis, and that sends it on to the rest of itself.
struct Dispatcher {
  Id label;
  std::vector<Operand> incoming{};
  std::vector<Operand> cases{};
};

}  // namespace

bool flattenDeepLoops(Module& m, Function& function, const LoopForest& loops) {
  const std::vector<BlockIndex> roots = findDeepHeaders(loops);
  if (roots.empty()) return false;

  Rewriter b(m);
  std::vector<Dispatcher> dispatchers(roots.size());
  BlockIndex block = 0;
  bool isAtTop = true;
  b.rewrite(function, [&](Id inst) {
    if (m.opOf(inst) == Op::Phi) return inst;
    if (std::exchange(isAtTop, false) && roots[block] != kNoBlock) {
      Dispatcher& dispatcher = dispatchers[roots[block]];
      if (!dispatcher.label) dispatcher.label = b.newLabel();
      const Id rest = b.newLabel();
      dispatcher.incoming.insert(dispatcher.incoming.end(),
                                 {u32Constant(m, block), b.currentLabel()});
      dispatcher.cases.insert(dispatcher.cases.end(), {block, 0U, rest});
      b.branch(dispatcher.label);
      b.startBlock(rest);
    }
    if (isTerminator(m.opOf(inst))) {
      isAtTop = true;
      ++block;
    }
    return inst;
  });

  for (Dispatcher& dispatcher : dispatchers) {
    if (!dispatcher.label) continue;
    b.startBlock(dispatcher.label);
    // The first case becomes the selector and the default.
    dispatcher.cases[1] = b.emit(Op::Phi, intType(m, 32), dispatcher.incoming);
    b.emit(Op::Switch, {}, std::span(dispatcher.cases).subspan(1));
  }
  sortBlocks(m, function);
  return true;
}

}  // namespace spirula
